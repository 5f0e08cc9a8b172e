"""Whisper as a listener."""
