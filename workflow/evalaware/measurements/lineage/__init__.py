"""How do the direction and the other measurements change from one training stage to the next?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "stages", position=50)
