"""Moved to `vocabulary`."""

from core.hearing.vocabulary import SPEECH, target_of, targets_for

__all__ = ["SPEECH", "target_of", "targets_for"]
