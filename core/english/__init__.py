"""The reader, the tagger and the edits that both methods share."""
