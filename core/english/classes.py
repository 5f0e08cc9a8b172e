from core.english.words import read_classes

__all__ = ["read_classes"]
