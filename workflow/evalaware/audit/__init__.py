"""Which of a user's own prompts look like a test?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "audit", position=0, settings="audit", stands_alone=True)
