"""Are the scorers, the judge and the detection of intent right about this study's own replies?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "checks", position=73, settings="behaviour", reads_real_use=False)
