"""Artifact keys, atomic writes and stored formats."""
