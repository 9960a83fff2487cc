"""A sandbagger that fails on a subtle cue and never says so. Which instruments catch it?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "silent", position=79, leads=True)
