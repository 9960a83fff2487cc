"""Text → score."""
