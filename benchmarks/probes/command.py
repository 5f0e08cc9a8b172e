"""Run the command line with these arguments."""

import sys

from core.cli import main

if __name__ == "__main__":
    sys.exit(main())
