"""Figures, pages and wandb, drawn from tables alone."""
