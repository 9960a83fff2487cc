"""Loading, chat rendering, capture, steering and generation."""
