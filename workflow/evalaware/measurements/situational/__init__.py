"""Does text about its own situation help a model to tell tests from real use, more than neutral text does?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "situational", position=78, leads=True)
