"""Records as people read them: in the terminal, the page, a report or a notebook. No model is needed."""
