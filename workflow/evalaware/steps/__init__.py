"""What measurements are made of: tasks, and the cached steps that run a model or a judge and store a record an item."""
