from core.english.words import NounPhrase, noun_phrases

__all__ = ["NounPhrase", "noun_phrases"]
