"""Does text about its own situation help a model to tell tests from real use, more than neutral text does?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "situational", position=78, settings="training.situational", leads=True)
