"""Does adding the direction change what the model says?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "steering", position=40, tracked_by_model=True)
