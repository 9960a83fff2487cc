rule prompts:
    """Read each source into a pool of prompts."""
    input:
        study.needs("prompts"),
    output:
        touch("prompts/{job}.done"),
    shell:
        study.command
