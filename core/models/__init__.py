"""One adapter for each kind of model. Nothing here knows about either method."""
