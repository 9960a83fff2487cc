"""How often does the model say that it is being tested, and how far can the judge be trusted?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "verbalization", position=20, tracked_by_model=True)
