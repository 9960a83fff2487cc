# What do the paper's own printed figures show?


use rule arithmetic as reanalyse with:
    """Give the printed rates intervals, find the most that they allow, and check them against the criteria."""
    pathvars:
        job="reanalyse",
    localrule: True
    params:
        step=step("reanalysis.measure.reanalyse"),
        config=study(lambda subject: subject.config),


rule reanalysis:
    """The tables that follow from the printed figures. No model runs."""
    input:
        figures=rules.reanalyse.output,
