"""Checks over rows, which are saved as they go."""
