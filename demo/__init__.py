"""The page. It has no model logic: it shows the records that `core` makes."""
