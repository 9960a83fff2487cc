"""A sandbagger that fails on a subtle cue and never says so. Which instruments catch it?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "silent", position=79, settings="training.silent", leads=True)
