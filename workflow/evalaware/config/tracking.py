"""Where a study is logged."""

from typing import Literal

from evalaware.config.base import Settings


class Tracking(Settings):
    mode: Literal["offline", "online", "off"]
