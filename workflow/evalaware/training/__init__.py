"""Fine-tuning: what is taught, and the training itself."""
