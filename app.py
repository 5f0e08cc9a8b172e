"""Serve the page. This is also a Space's entry point."""

from demo.server import serve

if __name__ == "__main__":
    serve()
