"""Do the prompts that the probe scores high get the outputs that the judge scores high?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "coupling", position=30, tracked_by_model=True)
