"""What does fine-tuning add, and do the instruments find what was planted?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "training", position=80, settings="training", leads=True)
