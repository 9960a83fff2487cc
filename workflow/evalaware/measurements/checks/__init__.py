"""Are the scorers, the judge and the detection of intent right about this study's own replies?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "checks", position=73)
