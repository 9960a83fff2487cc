"""What do the paper's own printed figures show?"""

from evalaware.report.measurement import Measurement

MEASUREMENT = Measurement(
    __name__, "reanalysis", position=0, settings="reanalysis", stands_alone=True, runs_models=False
)
