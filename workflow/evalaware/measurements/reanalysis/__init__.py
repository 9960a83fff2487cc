"""The paper's printed figures, put through our statistics."""
