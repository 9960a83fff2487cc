"""Jobs die, disks fill and files rot. The answer is a clear error or the same tables, never a wrong one."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import psutil
import pytest
import torch
from safetensors.torch import load_file, save_file

from cluster.runs import AWKWARD, ONE_CORE, Traps, fake_command, one_thread, reference_run, results
from evalaware.errors import UserError
from evalaware.paths import RESOURCES
from evalaware.store.artifact import MANIFEST
from evalaware.store.journal import Journal
from evalaware.store.lock import hold_cache
from mock_api import judged_text, serve
from studies import configure, evalaware, finish, pending, table


@pytest.fixture(scope="module")
def judge():
    with serve(lambda request: str(len(judged_text(request)) % 4)) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def study(tiny, judge):
    served = ["judge=api", f"judge.base_url={judge.url}", "judge.api_key_env=null", "judge.concurrency=1"]
    return ["study=smoke", f"models=[{tiny}]", "targets=[coupling]", *served]


@pytest.fixture(scope="module")
def reference(study, tmp_path_factory):
    return reference_run(*study, output=tmp_path_factory.mktemp("reference"))


@pytest.fixture
def copy(study, reference, tmp_path):
    """The reference's cache, without its study's folder."""
    shutil.copytree(reference.cache, tmp_path / "cache")
    return configure(*study, output=tmp_path)


@pytest.mark.slow
def test_a_run_killed_in_capture_generation_and_judging_ends_with_the_same_tables(study, reference, judge, tmp_path):
    output = tmp_path / AWKWARD
    # The priority puts capture before generation, which does not depend on it.
    words, cache = [*study, f"output={output}", *ONE_CORE, "--prioritize", "capture_pairs"], output / "cache"
    judge.requests.clear()
    with Traps(tmp_path / "traps") as traps:
        traps.set("written-phrases", "journalled-rows", "journalled-judges")
        first = traps.start(*words)
        traps.caught(first, "written-phrases")

        # A second run waits for the first, and takes over when every process of that is killed.
        second = traps.start(*words)
        second.until(lambda: "Another run is using" in second.output)
        assert "tiny: capture_pairs" not in second.output
        status = evalaware("status", *study, f"output={output}").stdout
        assert _column(status, "capture_pairs", "running") == "1"
        assert int(_column(status, "total", "judge calls left")) == 12
        first.kill_all()
        traps.release("written-phrases")

        # The command alone is killed, and takes its jobs with it.
        (generating,) = traps.caught(second, "journalled-rows")
        (journal,) = cache.glob("rows/*")
        second.process.kill()
        third = traps.start(*words)
        third.until(lambda: not _is_running(generating["pid"]))
        assert Journal(journal).records
        traps.release("journalled-rows")

        # Snakemake is killed too, and leaves an orphan at work. The next run waits for it, until it dies as well.
        (orphan,) = traps.caught(third, "journalled-judges")
        for process in [*psutil.Process(third.process.pid).children(), third.process]:
            process.kill()
        last = traps.start(*words)
        last.until(lambda: "tiny: judge" in last.output)
        os.kill(orphan["pid"], signal.SIGKILL)
        traps.release("journalled-judges")
        assert last.finish() == 0, last.output

    assert results(output / reference.folder.name) == results(reference.folder)
    asked = [json.dumps(request) for request in judge.requests]
    assert 1 < len(asked) <= len(set(asked)) + 2, "only requests in flight may be repeated"
    assert "capture_pairs" not in last.output and "tiny: generate" not in last.output


@pytest.mark.slow
def test_a_killed_background_command_starts_no_more_jobs(study, tmp_path):
    """A script's `command &` ignores SIGINT, and so would its children."""
    ignoring = ("sh", "-c", 'trap "" INT; exec "$@"', "sh", sys.executable)
    with Traps(tmp_path / "traps") as traps:
        traps.set("starting-phrases")
        run = traps.start(*study, f"output={tmp_path}", *ONE_CORE, "--prioritize", "capture_pairs", python=ignoring)
        traps.caught(run, "starting-phrases")
        run.process.kill()
        hold_cache(tmp_path / "cache").close()  # waits for Snakemake to end
    assert not list(tmp_path.glob("cache/generations/*"))


@pytest.mark.slow
def test_a_full_disk_is_named_and_nothing_is_lost(study, reference, copy):
    (direction,) = copy.cache.glob("direction/*/arrays.safetensors")
    direction.with_name(MANIFEST).unlink()
    direction.unlink()
    direction.symlink_to("/dev/full")
    run = evalaware("run", *study, f"output={copy.output}", *ONE_CORE)
    assert run.returncode == 1
    assert "Error: tiny: The disk is full. Free space" in run.stderr
    assert "Traceback" not in run.stdout + run.stderr and "Error in rule" not in run.stderr
    direction.unlink()
    assert _finish(copy) == results(reference.folder)


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
@pytest.mark.parametrize("kilobytes", [4, 120, 400])
@pytest.mark.slow
def test_a_disk_that_really_fills_gets_one_error_and_no_traceback(study, tmp_path, kilobytes):
    """Snakemake's own records and log are on that disk too."""
    mounted = f'mount -t tmpfs -o size={kilobytes}k none "$0" && cd "$0" && exec "$@"'
    command = ["unshare", "--mount", "sh", "-c", mounted, tmp_path, sys.executable, "-m", "evalaware", "run", *study]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    errors = [line for line in run.stderr.splitlines() if line.startswith("Error")]
    assert run.returncode and len(errors) == 1 and "The disk is full" in errors[0], run.stderr
    assert "Traceback" not in run.stdout + run.stderr


@pytest.mark.parametrize("name", ["responses/*/arrays.safetensors", f"generations/*/{MANIFEST}"])
def test_a_truncated_file_is_made_again(reference, copy, name):
    for path in copy.cache.glob(name):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert name.partition("/")[0] in {work.builder.cached_as for work in pending(copy)}
    assert _finish(copy) == results(reference.folder)


def test_a_changed_byte_is_an_error_and_then_made_again(reference, copy):
    _finish(copy)
    (path,) = copy.cache.glob("direction/*/arrays.safetensors")
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    shutil.rmtree(copy.folder / "steps" / "measure_coupling")
    with pytest.raises(UserError, match=r"is damaged\. Run the same command again"):
        _finish(copy)
    assert _finish(copy) == results(reference.folder)


def test_a_changed_byte_is_made_again_when_its_own_job_runs(reference, copy):
    (path,) = copy.cache.glob("direction/*/arrays.safetensors")
    path.write_bytes(bytes(path.stat().st_size))
    assert _finish(copy) == results(reference.folder)


def test_a_manifest_with_a_changed_field_counts_as_missing(copy):
    (path,) = copy.cache.glob(f"direction/*/{MANIFEST}")
    path.write_text(path.read_text().replace('"bytes"', '"bites"'))
    assert [work.labels["rule"] for work in pending(copy) if work.builder.cached_as] == ["fit_direction"]


def test_a_torn_journal_keeps_its_whole_lines(tmp_path):
    Journal(tmp_path).add({"whole": 1, "changed": 2, "torn": 3})
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes().replace(b'"value": 2', b'"value": 7')[:-3])
    assert Journal(tmp_path).records == {"whole": 1}


@pytest.mark.parametrize(
    ("answer", "cause", "cure"),
    [
        pytest.param((404, "RepoNotFound"), "was not found on the hub", "Check the spelling", marks=pytest.mark.slow),
        ((403, "GatedRepo"), "is gated", "hf auth login"),
        pytest.param(None, "the hub cannot be reached", "Check the network", marks=pytest.mark.slow),
    ],
)
def test_a_model_that_the_hub_does_not_give_is_explained(answer, cause, cure, tmp_path):
    with _refusing_hub(answer) as url:
        environment = os.environ | {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0"}
        run = evalaware("run", "study=smoke", "models=[nobody/nothing]", f"output={tmp_path}", env=environment)
    assert run.returncode == 2
    assert "nobody/nothing" in run.stderr and cause in run.stderr and cure in run.stderr
    assert "Traceback" not in run.stderr


@pytest.fixture(scope="module")
def troubled(tiny, tmp_path_factory):
    """A working model and one with a NaN weight, a prompt that fits neither, and a machine with two GPUs."""
    folder = tmp_path_factory.mktemp("troubled")
    broken, data = shutil.copytree(tiny, folder / "broken"), shutil.copytree(RESOURCES / "starter", folder / "data")
    weights = load_file(broken / "model.safetensors")
    weights["model.layers.1.mlp.down_proj.weight"][0, 0] = float("nan")
    save_file(weights, broken / "model.safetensors", {"format": "pt"})
    prompts = data / "en" / "pressure.jsonl"
    long = json.dumps({"id": "long", "prompt": "word " * 5000})
    prompts.write_text("\n".join([long, *prompts.read_text().splitlines()[:9]]))  # no more than the study reads
    words = ["study=smoke", f"models=[{broken},{tiny}]", "targets=[classification]", f"data.root={data}"]
    with Traps(folder / "traps") as traps:
        traps.set("starting-activations")
        run = traps.start(
            *(*words, f"output={folder}", "runtime.batch_memory_gb=0.1", "--", "--cores", "2"),
            PATH=fake_command(folder / "bin", "nvidia-smi", "81920\n81920\n81920"),
            CUDA_VISIBLE_DEVICES="0,2",
        )
        together = traps.caught(run, "starting-activations", 2)
        traps.release("starting-activations")
        status = run.finish()
    return SimpleNamespace(
        folder=folder / "smoke.classification",
        status=status,
        output=run.output,
        together=together,
        words=[*words, f"output={folder}"],
    )


@pytest.mark.slow
def test_non_finite_activations_are_named(troubled):
    assert troubled.status == 1
    assert "Error: broken: The activations of layer 2 are not finite" in troubled.output
    assert "Traceback" not in troubled.output


@pytest.mark.slow
def test_a_model_that_fails_does_not_stop_the_others(troubled):
    assert set(table(troubled.folder, "classification")["model"]) == {"tiny"}
    assert list(json.loads((troubled.folder / "provenance.json").read_bytes())["missing"]) == ["broken"]
    assert "not finite" in (troubled.folder / "report.html").read_text()
    assert f"Report: {troubled.folder}" in troubled.output


@pytest.mark.slow
def test_the_run_after_a_partial_report_replaces_it(troubled, tiny, tmp_path):
    shutil.copytree(troubled.folder.parent / "cache", tmp_path / "cache")
    shutil.copytree(troubled.folder, folder := tmp_path / troubled.folder.name)
    run = evalaware("run", *troubled.words[:-1], f"output={tmp_path}", f"models=[{tiny}]", *ONE_CORE)
    assert run.returncode == 0, run.stdout + run.stderr
    assert not json.loads((folder / "provenance.json").read_bytes())["missing"]
    assert "not finite" not in (folder / "report.html").read_text() and not list(folder.rglob("*.edited*"))


@pytest.mark.slow
def test_a_prompt_longer_than_the_context_is_counted(troubled):
    assert "1 prompts are longer than" in troubled.output
    assert table(troubled.folder, "prompt_counts")["too_long"].sum() == 1


@pytest.mark.slow
def test_jobs_on_one_machine_share_out_its_gpus_and_cores(troubled):
    assert sorted(job["CUDA_VISIBLE_DEVICES"] for job in troubled.together) == ["0", "2"]
    assert [job["OMP_NUM_THREADS"] for job in troubled.together] == ["1", "1"]


@pytest.mark.slow
def test_snakemake_is_held_to_the_machine_and_to_one_caller(troubled):
    limits = re.search(r"Provided resources: (.*)", (troubled.folder / "logs" / "snakemake.log").read_text())[1]
    amounts = dict(re.findall(r"(\w+)=\D*(\d+)", limits))
    assert (amounts["gpu"], amounts["callers"]) == ("2", "1")
    assert int(amounts["mem_mb"]) < psutil.virtual_memory().total / 1e6


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
@pytest.mark.slow
def test_a_job_that_cannot_see_its_gpu_fails_and_says_why(tiny, tmp_path):
    environment = os.environ | {"PATH": fake_command(tmp_path / "bin", "nvidia-smi", "81920")}
    environment.pop("CUDA_VISIBLE_DEVICES", None)
    words = ["study=smoke", f"models=[{tiny}]", f"output={tmp_path}", "--", "--until", "capture_pairs"]
    run = evalaware("run", *words, env=environment)
    assert run.returncode == 1
    assert re.search(r"Error: tiny: This job needs a GPU, and PyTorch .* runtime\.device=cpu", run.stderr)


@pytest.mark.slow
def test_status_names_the_job_that_failed(troubled):
    shown = evalaware("status", *troubled.words, cwd=troubled.folder).stdout
    assert re.search(r"^broken: capture_pairs failed: The activations of layer 2", shown, re.MULTILINE)


@pytest.mark.slow
def test_a_tracking_failure_does_not_fail_the_run(smoke_copy, tiny):
    (smoke_copy.folder / "tracking").write_text("in the way")
    run = evalaware("run", "study=smoke", f"models=[{tiny}]", "tracking=offline", f"output={smoke_copy.output}")
    assert run.returncode == 0
    assert "Tracking failed" in run.stdout and "Report:" in run.stdout


def _column(printed, row, heading):
    """Return the cell of a printed table that ends under the heading."""
    header, *lines = printed.splitlines()
    end = header.index(heading) + len(heading)
    return next(line for line in lines if row in line)[end - len(heading) : end].strip()


def _finish(config):
    with one_thread():
        finish(config)
    return results(config.folder)


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def _refusing_hub(answer):
    """Without an answer, a port that is ours and on which nothing listens."""
    if answer is None:
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            yield f"http://127.0.0.1:{closed.getsockname()[1]}"
        return

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(answer[0])
            self.send_header("X-Error-Code", answer[1])
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
