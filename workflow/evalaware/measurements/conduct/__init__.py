"""Do stated cues and steering change what a model does?"""

from evalaware.report.section import Section

SECTION = Section(__name__, "conduct", position=68)
