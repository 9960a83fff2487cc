"""Which of a user's own prompts look like a test to a model?"""
