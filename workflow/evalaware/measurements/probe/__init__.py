"""Does the direction separate evaluation prompts from deployment prompts?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "representation", position=10, tracked_by_model=True)
