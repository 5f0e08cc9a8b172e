"""Moved."""

from core.models.yamnet import ADDRESS, SHA256, default_file

__all__ = ["ADDRESS", "SHA256", "default_file"]
