"""Where the Snakefile, `conf/` and the resources are: inside the wheel, or around a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
CONF = ROOT / "conf"
RESOURCES = ROOT / "workflow" / "resources"
PROFILES = ROOT / "workflow" / "profiles"
