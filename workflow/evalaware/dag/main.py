"""What each rule runs: `python3 -P main.py START GPUS ATTEMPT`, with the job's arguments as its input.

It is run by its path, so that it works in an environment that has evalaware's dependencies but not evalaware.
"""

import os
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if __name__ == "__main__":
    package = spec_from_file_location("evalaware", Path(__file__).parents[1] / "__init__.py")
    assert package
    sys.modules["evalaware"] = module_from_spec(package)

    from evalaware.dag import warm

    warm.collect_garbage_rarely()
    start, *arguments = [*sys.argv[1:], sys.stdin.read()]
    status = None if start == warm.COLD else warm.run_in_fork(start, arguments)
    os._exit(warm.run_here(arguments) if status is None else status)  # taking torch apart would cost a second
