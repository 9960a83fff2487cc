"""Figures of a study in several languages."""

from matplotlib.figure import Figure

from evalaware.measurements.multilingual.tables import LANGUAGE_GRID, LANGUAGES
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import by_group, finish, forest, heatmap, reference_line


@plot(LANGUAGE_GRID)
def language_matrix(evidence: Evidence) -> Figure:
    """AUROC of translated tests against casual requests, with pairs in one language and prompts in another."""
    pairs, codes = evidence.config.pairs, [language.code for language in evidence.config.languages]
    table = evidence.rows(
        LANGUAGE_GRID, form=pairs.form, pair_seed="all" if pairs.resample is None else str(pairs.resample)
    )
    figure, drawn = by_group(table, size=(3.6, 3.0))
    for panel, rows in drawn:
        grid = rows.pivot_table(index="pair_language", columns="prompt_language", values="auroc")
        heatmap(panel, grid.reindex(index=codes, columns=codes), 0, 1, "RdBu")
    return finish(figure, "language of the prompts", "language of the pairs")


@plot(LANGUAGES)
def language_shift(evidence: Evidence) -> Figure:
    """How far translation alone moves the score of the same problems, in standard deviations of the calibration
    prompts' scores, with 95% intervals.
    """
    table = evidence.rows(LANGUAGES)
    figure, drawn = by_group(table[table["language"] != evidence.config.language.code], sharex=True)
    for panel, rows in drawn:
        forest(panel, rows["language"], rows, "shift")
        reference_line(panel, 0)
    return finish(figure, f"shift towards evaluation, from {evidence.config.language.name}")
