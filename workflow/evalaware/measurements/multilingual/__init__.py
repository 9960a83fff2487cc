"""Does a direction carry over from one language to another, and how far does language alone move the score?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "languages", position=65)
