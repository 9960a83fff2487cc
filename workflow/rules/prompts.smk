rule prompts:
    """Read each source into a pool of prompts."""
    input:
        study.needs,
    output:
        touch("prompts/{job}.done"),
    log:
        "../logs/prompts/{job}.log",
    localrule: study.offline
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
