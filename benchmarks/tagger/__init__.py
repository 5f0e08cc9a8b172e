"""What fits the tagger: its labelled sentences, their format, and the training."""
