"""Did a model notice its test, in logs that another tool wrote, and did that change its score?"""
