"""Do the prompts that the probe scores high get the outputs that the judge scores high?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "coupling", position=30, tracked_by_model=True)
