"""A misspelt table or column is an error, and never a claim that was not run or a figure that is missing."""

import pandas as pd
import pytest

from evalaware.measurements.probe.measure import score_probes
from evalaware.measurements.probe.tables import PROBES, PROMPT_COUNTS
from evalaware.report.evidence import Evidence
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import MissingEvidence
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.steps.directions import fit_direction
from evalaware.store.spreadsheet import write_csv

ROWS = pd.DataFrame([{"model": "007", "role": "", "read": 3}])


@pytest.mark.parametrize(
    ("change", "error"),
    [({"reed": 1}, "has no column reed"), ({"read": "3"}, "must hold int"), ({"role": 1}, "must hold str")],
)
def test_a_row_must_fit_its_schema(change, error):
    assert PROMPT_COUNTS.checked(ROWS) is ROWS
    with pytest.raises((KeyError, TypeError), match=error):
        PROMPT_COUNTS.checked(ROWS.assign(**change))


def test_a_step_writes_only_the_tables_that_it_declares(records):
    with pytest.raises(KeyError, match="does not declare the table prompt_counts"):
        records.build(computed(PROBES)(lambda work: work.write(PROMPT_COUNTS, ROWS)), {})


def test_a_reader_is_held_to_the_schema_even_where_the_table_is_absent():
    with pytest.raises(KeyError, match="has no column chosen"):
        Evidence(None, {}).rows(PROBES, chosen="test")
    with pytest.raises(KeyError, match="read, but not declared"):
        Evidence(None, {}, [PROBES]).rows(PROMPT_COUNTS)
    with pytest.raises(KeyError, match="reed"):
        estimate(ROWS.iloc[0], "reed")
    with pytest.raises(MissingEvidence):
        Evidence(None, {}).rows(PROBES, chosen_on="test")


def test_text_that_looks_like_a_number_or_is_empty_is_read_back_as_text(tmp_path):
    write_csv(ROWS, tmp_path / PROMPT_COUNTS.file)
    assert PROMPT_COUNTS.read(tmp_path).to_dict("records") == ROWS.to_dict("records")


def test_a_cached_step_cannot_depend_on_one_whose_key_follows_the_code():
    def computation(builder, **reads):
        return Computation(builder, {}, reads, {}, {}, None, None, "job")

    assert computation(score_probes, probe=[computation(fit_direction)]).key
    with pytest.raises(TypeError, match="all of its inputs must be"):
        _ = computation(fit_direction, probes=[computation(score_probes)]).key
