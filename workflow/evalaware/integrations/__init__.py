"""Our judges inside other tools."""
