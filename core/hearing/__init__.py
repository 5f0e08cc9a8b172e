"""Audio hallucinations: judge what an answer says is heard against the real sound."""
