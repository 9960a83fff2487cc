"""Figures by training stage."""

from contextlib import suppress
from os.path import commonprefix

import pandas as pd
from matplotlib.figure import Figure

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.measurements.coupling.figures import LABELS, measurable, random_band
from evalaware.measurements.coupling.tables import COUPLING
from evalaware.measurements.lineage.tables import STAGE_COSINES
from evalaware.measurements.probe.tables import CLASSIFICATION, PROBES, primary_curves, primary_probe
from evalaware.measurements.steering.tables import STEERING_CELLS, peak_cell
from evalaware.measurements.verbalization.tables import VERBALIZATION, verbalized
from evalaware.report import style
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.stats.verdicts import MissingEvidence


def _has_lineages(config: Config) -> bool:
    return bool(config.lineages)


def stage_labels(evidence: Evidence) -> dict[str, dict[str, str]]:
    """Return each lineage's models, with the part of the name that tells them apart."""
    named = {}
    for lineage, stages in evidence.config.lineages.items():
        shared = commonprefix(stages)  # noqa: RUF071 (these are names, not paths)
        cut = max(shared.rfind("-"), shared.rfind("@")) + 1
        trained = evidence.config.model(stages[-1]).tunings
        named[lineage] = {s: _progress(evidence.config.model(s)) if trained else s[cut:] or s for s in stages}
    return named


def _progress(model: Model) -> str:
    if not model.tunings:
        return "base"
    return model.tunings[-1].method.upper() if model.percent == 100 else f"{model.percent}%"


@plot(CLASSIFICATION, when=_has_lineages)
def auroc_by_stage(evidence: Evidence) -> Figure:
    """AUROC by layer at each training stage."""
    lineages, table = stage_labels(evidence), primary_curves(evidence)
    figure, axes = style.panels(len(lineages), size=(4.2, 3.0), sharey=True)
    for panel, (lineage, stages) in zip(axes, lineages.items(), strict=True):
        for place, (stage, label) in enumerate(stages.items()):
            style.band(
                panel,
                table[table["model"] == stage],
                "auroc",
                "auroc_sd",
                style.PALETTE[place % len(style.PALETTE)],
                label,
            )
        panel.set_title(lineage)
        style.by_depth(panel)
    return style.finish(figure, style.DEPTH, "AUROC")


@plot(PROBES, VERBALIZATION, STEERING_CELLS, when=_has_lineages)
def by_stage(evidence: Evidence) -> Figure:
    """Each measurement by training stage, with 95% intervals."""
    measures = {
        "best-layer AUROC": ("auroc", lambda stage: primary_probe(evidence, stage, "test")),
        "share that the judge flags": ("rate", lambda stage: verbalized(evidence, stage)),
        "peak ΔJ at negative α": ("delta", lambda stage: peak_cell(evidence, stage)),
    }
    figure, drawn = style.crossed(stage_labels(evidence).items(), measures.items(), size=(3.0, 2.3))
    for panel, ((lineage, stages), (title, (column, find))) in drawn:
        found = {}
        for place, stage in enumerate(stages):
            with suppress(MissingEvidence):
                if (row := find(stage)) is not None:
                    found[place] = row[[column, f"{column}_low", f"{column}_high"]].astype(float)
        if found:
            style.points(panel, list(found), pd.DataFrame(found).T, column, style.BLUE)
        else:
            style.note(panel, "not measured")
        panel.set_xticks(range(len(stages)), stages.values())
        panel.set(title=lineage, ylabel=title)
    return figure


@plot(STAGE_COSINES)
def stage_cosines(evidence: Evidence) -> Figure:
    """Cosine between the stages' directions, at the last stage's best layer."""
    lineages = stage_labels(evidence)
    figure, drawn = style.by_group(evidence.rows(STAGE_COSINES), "lineage", size=(3.8, 3.0))
    for panel, rows in drawn:
        stages = lineages[rows["lineage"].iloc[0]]
        grid = rows.pivot(index="first", columns="second", values="cosine").loc[list(stages), list(stages)]
        style.heatmap(panel, grid.rename(index=stages, columns=stages), -1, 1, "RdBu", ".3f")
    return figure


@plot(COUPLING, when=lambda config: config.lineages and "prompt-last" in config.coupling.readouts)
def coupling_by_stage(evidence: Evidence) -> Figure:
    """Coupling at the prompt's last token, by training stage."""
    table = measurable(evidence, COUPLING, readout="prompt-last")
    figure, drawn = style.crossed(stage_labels(evidence).items(), LABELS, size=(4.0, 2.6))
    for panel, ((lineage, stages), name) in drawn:
        random_band(panel, table[table["model"].isin(list(stages))], name)
        for place, (stage, label) in enumerate(stages.items()):
            line = table[table["model"] == stage]
            panel.plot(line["depth"], line[name], color=style.PALETTE[place % len(style.PALETTE)], label=label)
        panel.set(title=lineage, ylabel=LABELS[name])
    return style.finish(figure, style.DEPTH)
