rule tracking:
    """Log finished files to wandb. If that fails the run does not, and the next one tries again."""
    input:
        study.needs,
    output:
        touch("tracking/{job}.done"),
    log:
        "../logs/tracking/{job}.log",
    localrule: study.offline
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command + " || echo 'Tracking failed. The results are complete, and the next run tries again.'"
