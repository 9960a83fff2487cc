"""Does steering make a model think that it is being tested, or only play the evaluator?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "doses", position=45, settings="dose_response", reads_real_use=False)
