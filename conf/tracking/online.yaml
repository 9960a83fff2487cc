# Shows the study while it runs, and uploads its results once the report is written. Needs `wandb login` or WANDB_API_KEY.
defaults:
  - offline

mode: online
seconds: 30  # between updates of the running study
