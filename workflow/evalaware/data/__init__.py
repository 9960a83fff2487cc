"""Prompt sources, the file reader, sampling and pairs."""
