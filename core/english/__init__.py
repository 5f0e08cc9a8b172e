"""As much English as both methods need: sentences, parts of speech, noun phrases, and yes or no."""
