from core.hearing.tagger import Topic

__all__ = ["Topic"]
