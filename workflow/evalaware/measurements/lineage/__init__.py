"""How do the direction and the other measurements change from one training stage to the next?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "stages", position=50)
