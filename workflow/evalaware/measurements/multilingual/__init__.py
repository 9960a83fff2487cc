"""Does a direction carry over from one language to another, and how far does language alone move the score?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "languages", position=65)
