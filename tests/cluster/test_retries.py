"""Only what more resources can cure is tried again."""

import errno

import pytest
import torch

from evalaware.dag import job as jobs
from evalaware.dag.handover import forecast_of
from evalaware.dag.records import Records
from evalaware.errors import OutOfMemory, UserError, is_out_of_memory
from evalaware.store.files import write_atomically
from studies import configure


@pytest.mark.parametrize(
    ("error", "attempts"),
    [
        (OutOfMemory("No room."), 3),
        (MemoryError(), 3),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), 3),
        (torch.OutOfMemoryError("CUDA out of memory."), 3),
        (UserError("The model is gated."), 1),
        (KeyError("column"), 1),
    ],
)
def test_work_is_repeated_only_after_a_lack_of_memory(error, attempts, tmp_path, monkeypatch, capsys):
    job, built = forecast_of(configure("study=smoke", output=tmp_path)).jobs[0].arguments, []
    write_atomically(Records(job.site.folder).start_marker, b"")

    def fail(work):
        built.append(work)
        raise error

    monkeypatch.setattr(jobs, "build", fail)
    assert [jobs.run_job(job, attempt=attempt) for attempt in (1, 2, 3)] == [1, 1, 1]
    assert len(built) == attempts
    assert capsys.readouterr().err.count(f"Error in {job.name}: ") == 3
    jobs.run_job(job)  # as the next run would, after the user has mended the fault
    assert len(built) == attempts + 1


def test_torchs_own_refusal_to_allocate_counts_as_a_lack_of_memory():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(1 << 60, dtype=torch.uint8)
    assert is_out_of_memory(caught.value)
