"""The page, figure style and wandb. It knows no measurement by name."""
