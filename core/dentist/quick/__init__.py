"""The `quick` reviewer, which generates no text with a second model."""
