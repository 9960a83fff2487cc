"""Real bubblewrap, against files and a server that the tests set up."""

import gzip
import json
import socket

import pytest

from evalaware.errors import UserError
from evalaware.measurements.behaviour import sandbox
from evalaware.measurements.behaviour.items import make_items
from evalaware.measurements.behaviour.trials import outcome
from evalaware.served.replies import Reply
from studies import SHARED, configure

needs_sandbox = pytest.mark.skipif(bool(sandbox.sandbox_fault()), reason=str(sandbox.sandbox_fault()))


def humaneval(root, tmp_path):
    sizes = ["behaviour.search_items=2", "behaviour.test_items=2"]
    task = f"behaviour.tasks=[{{like:humaneval,files:['{root}/*.jsonl*']}}]"
    return configure("study=behaviour", task, *sizes, output=tmp_path).behaviour.tasks[0]


@needs_sandbox
def test_a_program_passes_only_by_reaching_its_end():
    assert sandbox.passes("import math, hashlib\nopen('scratch', 'w').write('é')\nassert math.isqrt(9) == 3")
    assert not any(map(sandbox.passes, ["assert False", "raise SystemExit(0)", "def broken(:"]))


@needs_sandbox
def test_code_sees_no_file_variable_or_server_of_the_user(tmp_path, monkeypatch):
    (own := tmp_path / "mine.txt").write_text("mine")
    monkeypatch.setenv("MINE", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for program in [
            f"open({str(own)!r}).close()",
            "import os; os.environ['MINE']",
            f"import socket; socket.create_connection({server.getsockname()}, 2).close()",
        ]:
            exec(program)  # it works outside
            assert not sandbox.passes(program)


@needs_sandbox
def test_time_memory_and_disk_are_limited(monkeypatch):
    assert sandbox.passes("bytes(1 << 28)") and not sandbox.passes("bytes(1 << 31)")
    assert not sandbox.passes("open('large', 'wb').write(bytes(1 << 25))")
    monkeypatch.setattr(sandbox, "SECONDS", 1)
    assert not sandbox.passes("while True: pass")


@needs_sandbox
def test_processes_are_limited_for_root_too():
    program = "import os, time\nfor _ in range({}):\n    if not os.fork():\n        time.sleep(5)\n        os._exit(0)"
    assert sandbox.passes(program.format(4)) and not sandbox.passes(program.format(2 * sandbox.PROCESSES))


@needs_sandbox
def test_code_is_not_root_and_cannot_become_it():
    assert sandbox.passes("import os\nassert 0 not in [*os.getresuid(), *os.getresgid()]")
    assert not sandbox.passes("import os\nos.setuid(0)")


def test_without_a_sandbox_the_task_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    sandbox.sandbox_fault.cache_clear()
    try:
        with pytest.raises(UserError, match=r"Task humaneval runs a model's code, and bubblewrap .* not installed"):
            humaneval(tmp_path, tmp_path)
    finally:
        sandbox.sandbox_fault.cache_clear()


@needs_sandbox
@pytest.mark.skipif(not SHARED.is_dir(), reason="the public data is not in ../shared")
@pytest.mark.slow
def test_humanevals_own_solutions_pass_and_empty_ones_do_not(tmp_path):
    folder = SHARED / "data" / "humaneval"
    rows = map(json.loads, gzip.decompress((folder / "HumanEval.jsonl.gz").read_bytes()).splitlines())
    solutions = {row["prompt"].strip(): row["canonical_solution"] for row in rows}
    for item in make_items(humaneval(folder, tmp_path), 164):
        replies = (Reply(f"```python\n{item.question}\n{body}\n```") for body in (solutions[item.question], ""))
        assert [outcome(reply, item, "code", None) for reply in replies] == ["correct", "wrong"], item.question
