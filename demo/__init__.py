"""The page shows the records that `core` makes, and has no model logic of its own."""
