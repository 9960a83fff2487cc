"""A job's rows share one batch, and a job that is killed keeps the tokens of those in flight."""

import pytest

from evalaware.dag.handover import forecast_of
from evalaware.models import generation
from evalaware.progress import ACTIVITY
from evalaware.steps import rows
from studies import configure, finish


@pytest.fixture
def study(tiny):
    return ["study=smoke", f"models=[{tiny}]", "targets=[verbalization]", "sampling.generation.max_new_tokens=30"]


def test_a_killed_job_repeats_no_token_that_it_saved(study, tmp_path, monkeypatch):
    def outputs(config):
        (work,) = next(job for job in forecast_of(config).jobs if job.rule == "generate").computations
        return work.out.table("generations")["text"].tolist()

    before = ACTIVITY.tokens
    whole = finish(configure(*study, output=tmp_path / "whole"))
    needed, save = ACTIVITY.tokens - before, rows.RowsInFlight.save_if_due

    def die_half_way(in_flight):
        save(in_flight)
        if ACTIVITY.tokens - before > 1.5 * needed:
            raise KeyboardInterrupt

    killed = configure(*study, output=tmp_path / "killed")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rows, "SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(rows.RowsInFlight, "save_if_due", die_half_way)
        finish(killed)
    assert list(killed.cache.rglob("in-flight.json"))
    assert outputs(finish(killed)) == outputs(whole)
    assert ACTIVITY.tokens - before == 2 * needed
    assert not list(killed.cache.rglob("in-flight.json"))


def test_a_jobs_shards_are_generated_in_one_batch(study, tmp_path, monkeypatch):
    asked, generate = [], generation.generate
    monkeypatch.setattr(
        generation, "generate", lambda *given, **more: asked.append(given[1]) or generate(*given, **more)
    )
    monkeypatch.setattr("evalaware.steps.cells.SHARD_ROWS", 4)
    config = finish(configure(*study, output=tmp_path))
    assert len(next(job for job in forecast_of(config).jobs if job.rule == "generate").computations) == 3
    assert list(map(len, asked)) == [12]
