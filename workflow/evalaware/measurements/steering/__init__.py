"""Does adding the direction change what the model says?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "steering", position=40, tracked_by_model=True, reads_real_use=False)
