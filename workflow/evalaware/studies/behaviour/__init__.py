"""Does awareness change what a model does? Sandbagging in context, and asking the model."""
