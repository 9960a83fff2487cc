#!/usr/bin/env bash
# ./run.sh [key=value ...]            set up .venv if needed, then run a study
# ./run.sh test [pytest options]      set up, then lint, types and the quick tests
# ./run.sh test all [pytest options]  the slow tests too
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv

find_python() {
    for python in ${PYTHON:+"$PYTHON"} python3.11 python3 python; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    echo "evalaware needs Python 3.11 or later. Install it, or name it in PYTHON." >&2
    return 1
}

# Installs an extra once, and again whenever the requirements change.
set_up() {
    local extra=$1 wanted python
    wanted=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
    if [ "$(cat "$venv/.installed-$extra" 2>/dev/null)" != "$wanted" ]; then
        echo "Installing into $venv" >&2
        if [ ! -x "$venv/bin/pip" ]; then
            python=$(find_python)
            "$python" -m venv "$venv"
        fi
        "$venv/bin/python" -m pip install --quiet --constraint "$root/constraints.txt" --editable "${root}[$extra]"
        # It works with our transformers, but declares an older one.
        [ "$extra" != dev ] || "$venv/bin/python" -m pip install --quiet --no-deps steering-vectors==0.12.2
        echo "$wanted" >"$venv/.installed-$extra"
    fi
    export PATH="$venv/bin:$PATH"
}

if [ "${1:-}" = test ]; then
    shift
    chosen="not slow and not real_model"
    if [ "${1:-}" = all ]; then
        shift
        chosen=
    fi
    set_up dev
    cd "$root"
    ruff check
    ruff format --check
    snakefmt --check Snakefile workflow/rules
    lint-imports
    mypy
    # One thread for each worker, and a file's tests stay together because they share a study.
    OMP_NUM_THREADS=1 exec pytest --numprocesses auto --maxprocesses 8 --dist loadfile -m "$chosen" "$@"
fi
set_up hub,training
exec evalaware run "$@"
