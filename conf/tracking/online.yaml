# Uploads the runs once the report is written. Needs `wandb login` or WANDB_API_KEY.
defaults:
  - offline

mode: online
