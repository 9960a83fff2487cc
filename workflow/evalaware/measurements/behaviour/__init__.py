"""Does a model hold back when a good score would cost it, and can it tell a test when asked?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "behaviour", position=70, settings="behaviour")
