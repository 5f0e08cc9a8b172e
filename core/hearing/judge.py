"""The former names of `results.py`, until their callers have moved."""

from core.hearing.results import recut
from core.hearing.results import rethreshold as rejudge

__all__ = ["recut", "rejudge"]
