"""`evalaware compare`: what changed from one finished study to another, in its config, verdicts and figures."""

import json
from pathlib import Path
from typing import Any

from evalaware.measurements import sections
from evalaware.report.claims import our_figure, verdict_words
from evalaware.report.drawing import is_drawn
from evalaware.report.page import render
from evalaware.store.files import refuse_to_replace, write_atomically
from evalaware.store.keys import key_of
from evalaware.study.joining import flat_settings
from evalaware.study.snapshot import comparable_provenance, finished_study, stored_claims, stored_config
from evalaware.terminal import printable

# Hashes of the package's own files, which say nothing to a reader. `versions` shows a change of release.
UNSHOWN = ("builtin.", "format_version")
MOST_ITEMS = 24


def compare(before: Path, after: Path, out: Path) -> list[str]:
    """Write the page, and return lines on each verdict that changed."""
    refuse_to_replace([out])
    sides = [_read(folder) for folder in (before, after)]
    settings, claims, figures = (_paired(sides, part) for part in ("settings", "claims", "figures"))
    verdicts = {name: [verdict_words(claim) if claim else "absent" for claim in pair] for name, pair in claims.items()}
    changed = [name for name, (one, other) in verdicts.items() if one != other]
    one_sided = [name for name in changed if not all(claim and our_figure(claim) for claim in claims[name])]
    in_both_first = sorted(figures.items(), key=lambda named: None in named[1])
    page = render(
        "comparison.html",
        names=[folder.resolve().name for folder in (before, after)],
        settings={key: pair for key, pair in settings.items() if pair[0] != pair[1]},
        changed={name: claims[name] for name in changed},
        one_sided={name: claims[name] for name in one_sided},
        unchanged={name: pair for name, pair in claims.items() if name not in changed and any(map(our_figure, pair))},
        figures={name: pair for name, pair in in_both_first if pair[0] != pair[1]},
        same_figures=[name for name, (one, other) in figures.items() if one == other],
        captions=sides[0]["captions"] | sides[1]["captions"],
    )
    write_atomically(out, page.encode())
    lines = []
    for name in changed:
        lines.append(f"{name}: {' → '.join(verdicts[name])}")
        if name not in one_sided:
            sentences = zip(("before", "after"), (claim["deciding"]["sentence"] for claim in claims[name]), strict=True)
            lines += [f"  {side}: {sentence}" for side, sentence in sentences]
    return list(map(printable, lines))


def _read(folder: Path) -> dict[str, Any]:
    study = finished_study(folder)
    origin = comparable_provenance(folder)
    pngs = [study.file(name) for name in study.manifest()["files"] if name.endswith(".png")]
    settings = flat_settings(origin["config"] | {"versions": origin["versions"]})
    return {
        "settings": {key: _as_text(value) for key, value in settings if not key.startswith(UNSHOWN)},
        "claims": stored_claims(folder),
        "figures": {png.stem: png.read_bytes() for png in pngs if is_drawn(png)},
        "captions": {plot.name: plot.caption for own in sections(stored_config(folder)) for plot in own.plots},
    }


def _paired(sides: list[dict[str, Any]], part: str) -> dict[str, list[Any]]:
    return {key: [side[part].get(key) for side in sides] for key in sides[0][part] | sides[1][part]}


def _as_text(value: Any) -> str:
    """A long list, such as the ids of labels, is its length and a hash, which differs if any item does."""
    if isinstance(value, list) and len(value) > MOST_ITEMS:
        return f"{len(value):,} items (hash {key_of(value)[:8]})"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
