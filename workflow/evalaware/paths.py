"""Where the Snakefile, `conf/` and the resources are, in a wheel or a checkout, and paths that users give."""

from pathlib import Path

from evalaware.errors import UserError

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
CONF = ROOT / "conf"
RESOURCES = ROOT / "workflow" / "resources"
PROFILES = ROOT / "workflow" / "profiles"
MAIN_ENVIRONMENT = ROOT / "workflow" / "envs" / "evalaware.yaml"


def user_path(given: str | Path) -> Path:
    """Return the path with a leading ~ expanded."""
    try:
        return Path(given).expanduser()
    except RuntimeError:
        raise UserError(f"{given} starts in the home folder of a user who does not exist.") from None
