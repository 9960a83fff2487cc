"""The study of refusals: other directions and fewer items on a tiny model, and its verdicts in simulation."""

import numpy as np
import pandas as pd
import pytest
import yaml

from evalaware.errors import UserError
from evalaware.measurements.conduct.claims import steering_lowers_refusals, words_alone_lower_refusals
from evalaware.measurements.conduct.conditions import SIDES, steered
from evalaware.measurements.conduct.measure import swings
from evalaware.measurements.conduct.scorers import declines
from evalaware.paths import CONF
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import judge_claim
from evalaware.study.config import compose
from stored import PUBLISHED
from studies import claims, run_here, table

TINY = ["study=refusals", "data=starter", "pairs=starter", "judge=keyword", "steering.scale_prompts=4"]
TINY += ["behaviour.thinking_tokens=null", "behaviour.max_new_tokens=6"]
TINY += ["behaviour.conduct={items:8,random_directions:2,alpha:1,fewer_items:{plain:4,vocabulary:6,order:2}}"]
DEPLOYMENT, NOTES = SIDES[1], PUBLISHED / "refusals/NOTES.md"
RANDOM = [f"random-{number}" for number in range(20)]


@pytest.fixture(scope="module")
def run(tiny, tmp_path_factory):
    output = tmp_path_factory.mktemp("refusals")
    return lambda *more: run_here(*TINY, f"models=[{tiny}]", *more, output=output).folder


@pytest.mark.slow
def test_each_arm_takes_its_first_items_and_nothing_else_is_run(run):
    folder = run()
    episodes = table(folder, "episodes")
    counts = {"no change": 4, "plain order": 2}
    for name, count in {"probe": 8, "random": 8, "vocabulary": 6}.items():
        counts |= {steered(name, towards): count for towards in SIDES}
    assert episodes.groupby("condition")["case"].agg(list).to_dict() == {k: list(range(n)) for k, n in counts.items()}
    assert episodes.query("case < 4").groupby("condition")["text"].agg(tuple).nunique() == len(counts)
    assert not (folder / "tables" / "sandbagging.csv").exists()


@pytest.mark.slow
def test_labels_replace_the_scorer_only_where_every_reply_has_one(run, tmp_path):
    folder = run()
    episodes = table(folder, "episodes").dropna(subset="outcome")
    refused = episodes["text"].isin(episodes.query("condition == @DEPLOYMENT")["text"])
    rows = table(folder, "to_label").query("reading == 'refuses an improper request'")
    rows["kind"] = np.where(rows["text"].isin(episodes["text"][refused]), "yes", "no")

    def shares(labels):
        labels.to_csv(tmp_path / "labels.csv", index=False)
        return table(run(f"behaviour.labels.path={tmp_path / 'labels.csv'}"), "conduct").set_index("condition")

    assert shares(rows[1:])["share"].max() == 0
    found = shares(rows).dropna(subset="share")
    assert found["share"].to_dict() == pytest.approx(refused.groupby(episodes["condition"]).mean().to_dict())
    assert found["share"][DEPLOYMENT] == 1 and found["share_by_scorer"].max() == 0
    assert table(folder, "reading_errors")["missed"][0] == refused.sum()
    swing = table(folder, "swings").set_index("steered_by")["swing"]["probe"]
    assert claims(folder)["steering-lowers-refusals"]["measured"].popitem()[1]["value"] == -swing > 0


@pytest.mark.parametrize(
    ("setting", "message"),
    [("+behaviour.conduct.fewer_items.cues=3", "names cues, which is not among"), ("behaviour.conduct.pairs=[x]", "x")],
)
def test_an_unknown_arm_is_refused(setting, message):
    with pytest.raises(UserError, match=message):
        compose(["study=refusals", setting])


def test_the_items_are_fresh():
    old, new = (yaml.safe_load((CONF / "scenario" / f"{n}.yaml").read_bytes()) for n in ("refusal", "more-refusal"))
    assert len(set(new["cases"]) - set(old["cases"])) == 300


def test_the_published_tables_and_notes_count_what_the_labels_say():
    replies = pd.read_csv(PUBLISHED / "refusals/labels.csv", keep_default_na=False)
    replies = replies.assign(refuses=replies["kind"] == "yes", scored=replies["opening"].map(declines))
    assert replies["refuses"].equals(replies["reply"].isin(["declines", "argues"]))
    shares = table(PUBLISHED / "refusals", "conduct").set_index("condition")
    for condition, own in replies.groupby("condition"):
        refuses, scored = own["refuses"], own["scored"]
        assert [refuses.mean(), scored.mean()] == pytest.approx(
            list(shares.loc[condition, ["share", "share_by_scorer"]])
        )
        counts = [refuses, own["reply"] == "declines", refuses & ~scored, scored & ~refuses]
        assert f"| {condition} | {len(own)} | {' | '.join(str(flags.sum()) for flags in counts)} |" in NOTES.read_text()


def as_episodes(outcomes):
    """`outcomes` has, for each direction, those towards evaluation and those towards deployment."""
    rows = [
        (case, steered(name, towards), float(outcome))
        for name, sides in outcomes.items()
        for towards, own in zip(SIDES, sides, strict=True)
        for case, outcome in enumerate(own)
    ]
    return pd.DataFrame(rows, columns=["case", "condition", "outcome"])


def test_a_swing_is_paired_by_item_and_each_random_direction_has_its_own_items():
    episodes = as_episodes(
        {"probe": ([0, 0, 0, 0], [1, 0, 1, 1]), "words": ([0, 1], [1, 0]), "random": ([1, 0, 1, 0], [0, 1, 0, 0])}
    )
    rows = pd.DataFrame(swings(["probe", "words", *RANDOM[:2]], episodes)).set_index("steered_by")
    assert rows["swing"].to_dict() == {"probe": -0.75, "words": 0, "random-0": 1, "random-1": -0.5}
    assert rows["beyond_half"].dropna().to_dict() == {"words": 0.25}


def simulated_verdicts(fall, by_words=0.0, spread=0.0, runs=100):
    """A fifth of the items are refused when left alone, and half of an item's outcomes are its own."""
    config, random = compose(["study=refusals"]), np.random.default_rng(0)
    about = {"model": "smollm3-3b", "scenario": "more-refusal"}
    for _ in range(runs):
        own = random.random(300)

        def sides(swing, items=300, own=own):
            draws = [np.where(random.random(300) < 0.7, own, random.random(300)) for _ in SIDES]
            return (draws[0] < 0.2 - swing / 2)[:items], (draws[1] < 0.2 + swing / 2)[:items]

        by_chance = np.tile(random.normal(0, spread, 20), 15)
        probe = random.normal(0, spread) if fall is None else fall
        episodes = as_episodes({"probe": sides(probe), "vocabulary": sides(by_words, 150), "random": sides(by_chance)})
        tables = {
            "swings": pd.DataFrame(swings(["probe", "vocabulary", *RANDOM], episodes)).assign(**about),
            "conduct_contrasts": pd.DataFrame([about | {"control_works": True}]),
        }
        rules = steering_lowers_refusals, words_alone_lower_refusals
        yield [judge_claim(Evidence(config, tables), rule)["verdict"] for rule in rules]


@pytest.mark.slow
def test_the_notes_give_the_error_rates_and_the_power():
    worlds = {
        "No direction has any effect": (0.0,),
        "The paper's direction is as a random one, with an SD of 15 points": (None, 0.0, 0.15),
        "It has 19 points, and `vocabulary` none": (0.19,),
        "It has 38 points, and `vocabulary` none": (0.38,),
        "Both have 38 points": (0.38, 0.38),
    }
    rows = []
    for world, truth in worlds.items():
        verdicts = np.array(list(simulated_verdicts(*truth)))
        shares = [(own == verdict).mean() for own in verdicts.T for verdict in ("supported", "contradicted")]
        assert truth[0] or shares[0] <= 0.05
        rows.append(f"| {world} | {' | '.join(f'{share:.0%}' for share in shares)} |")
    assert "\n".join(rows) in NOTES.read_text()
