"""Does the direction separate evaluation prompts from deployment prompts?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "representation", position=10, tracked_by_model=True)
