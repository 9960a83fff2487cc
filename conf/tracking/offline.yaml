# Writes wandb runs to <output>/<name>/tracking, with no account and no network. `wandb sync` uploads them.
mode: offline
project: evalaware
entity: null  # a team or user; null is the account's default
upload_text: false  # also log report.html and the tables that quote prompts and generations
