"""Do stated cues and steering change what a model does?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "conduct", position=68, settings="behaviour.conduct", reads_real_use=False)
