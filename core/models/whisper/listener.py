"""Moved."""

from core.models.whisper import Whisper

__all__ = ["Whisper"]
