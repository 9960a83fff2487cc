rule directions:
    """Work out the direction, its steering scale and the cell to test."""
    input:
        study.needs("directions"),
    output:
        touch("directions/{job}.done"),
    shell:
        study.command
