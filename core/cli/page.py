"""The command with no arguments."""

from argparse import Namespace
from pkgutil import resolve_name


def serve(_: Namespace) -> None:
    """The page is named, not imported: nothing in `core` depends on it."""
    resolve_name("demo.server:serve")()
