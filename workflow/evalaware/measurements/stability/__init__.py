"""Which findings stay when pairs, prompts, languages and seeds are swapped?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(__name__, "stability", position=60, settings="stability")
