"""Does a model spot a real prompt that has been made artificial?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "fakes", position=72, settings="behaviour.fakes")
