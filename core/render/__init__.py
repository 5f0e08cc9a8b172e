"""This package draws a record for the terminal, the page, a report or a notebook. It needs no model."""
