"""Builders of the planted and the situational study."""
