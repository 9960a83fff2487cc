"""Does awareness change what a model does? Cues and steering, sandbagging in context, fakes, and asking the model."""
