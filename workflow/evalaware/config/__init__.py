"""Typed settings, composed by Hydra and resolved once."""
