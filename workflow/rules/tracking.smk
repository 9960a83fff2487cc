rule tracking:
    """Log finished files to wandb."""
    input:
        study.needs("tracking"),
    output:
        touch("tracking/{job}.done"),
    shell:
        study.command
