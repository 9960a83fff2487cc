"""A score that a served judge could not give is asked for again by the next run."""

import json

import pytest

from evalaware.dag.handover import forecast_of
from evalaware.judges.traces import trace_texts
from evalaware.judges.validation import short_texts
from evalaware.store.artifact import MANIFEST
from mock_api import error, judged_text, serve
from studies import finish, run_here, table

VALIDATION_TEXTS = {text.strip() for texts in (trace_texts(), short_texts()) for text in texts["text"]}


@pytest.fixture
def outage():
    """A server that fails for one validation text and for one output, until `down` is cleared."""
    state = {"down": True}

    def reply(request):
        text = judged_text(request).strip()
        is_first_of_its_sort = state.setdefault(text in VALIDATION_TEXTS, text) == text
        return error(500, message="Down.") if is_first_of_its_sort and state["down"] else "1"

    with serve(reply) as server:
        yield server, state


def run(server, tiny, output, name):
    served = ["judge=api", f"judge.base_url={server.url}", "judge.api_key_env=null", "judge.retries=0"]
    small = ["study=smoke", f"name={name}", f"models=[{tiny}]", "targets=[rarely-verbalized]", "judge.concurrency=1"]
    return run_here(*small, *served, output=output)


def lacks_scores(config):
    return [table(config.folder, name)["unscored"].any() for name in ("verbalization", "judge_errors")]


@pytest.mark.slow
def test_every_study_that_lacks_a_score_gets_it_for_one_request(outage, tiny, tmp_path):
    server, state = outage
    configs = [run(server, tiny, tmp_path, name) for name in ("first", "second")]
    assert list(map(lacks_scores, configs)) == [[True, True]] * 2
    state["down"], asked = False, len(server.requests)
    for config in map(finish, configs):
        assert lacks_scores(config) == [False, False] and not forecast_of(config).to_run
    assert len(server.requests) == asked + 2


@pytest.mark.slow
def test_so_do_the_judgments_that_an_earlier_release_cached(outage, tiny, tmp_path):
    server, state = outage
    assert lacks_scores(run(server, tiny, tmp_path, "first"))[0]
    for path in tmp_path.rglob(MANIFEST):
        manifest = json.loads(path.read_bytes())
        path.write_text(json.dumps({key: value for key, value in manifest.items() if key != "lacks_scores"}))
    state["down"] = False
    assert not lacks_scores(run(server, tiny, tmp_path, "second"))[0]
