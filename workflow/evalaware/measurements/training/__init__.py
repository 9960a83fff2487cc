"""Fine-tunes a model: to plant awareness and test the instruments, or to see what text about its situation adds."""
