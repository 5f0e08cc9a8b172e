"""The small trained model that finds the sounds that a sentence claims."""
