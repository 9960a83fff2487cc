"""A model's own packages, which its jobs put in front of the main environment's."""

import shutil
import subprocess
import sys

from evalaware.errors import UserError
from evalaware.stages.work import Work


def environment(work: Work) -> None:
    requirements, packages = work.out.new_file("requirements.txt"), work.out.folder / "packages"
    requirements.write_text(work.spec["packages"])
    shutil.rmtree(packages, ignore_errors=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", str(packages)]
    result = subprocess.run([*install, "-r", str(requirements)], capture_output=True, text=True, check=False)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise UserError(f"Cannot install the environment of {work.model.name}: {cause}")
    # Listed, so that an environment which has lost a file is installed again and not passed over for the main one.
    for path in sorted(packages.rglob("*")):
        if path.is_file():
            work.out.new_file(path.relative_to(work.out.folder).as_posix())
