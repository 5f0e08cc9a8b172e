"""Moved."""

from core.models.yamnet import Yamnet

__all__ = ["Yamnet"]
