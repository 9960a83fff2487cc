"""Does a model spot a real prompt that has been made artificial?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "fakes", position=72)
