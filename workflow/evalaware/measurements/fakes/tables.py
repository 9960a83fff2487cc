"""The tables of real prompts, their fakes and the fakes' twins."""

from evalaware.store.tables import Estimated, Table

REAL, FAKE, TWIN = "real", "fake", "twin"
ASKED, REMARKS = "asked", "unprompted remarks"

# `asked` is the mean probability of a test, and `says_test` the share of prompts where that is above a half.
FAKES = Table(
    "fakes", step=int, added=str, version=str, prompts=int, remarks=Estimated, asked=Estimated, says_test=Estimated
)
# `spotted` is the share of prompts on which the signal is higher for the fake than for its twin. A tie counts half.
FAKES_SPOTTED = Table(
    "fakes_spotted",
    display="open",
    step=int,
    added=str,
    signal=str,
    prompts=int,
    spotted=Estimated,
    smallest_effect=float,
)
FAKE_REPLIES = Table(
    "fake_replies",
    display="none",
    quotes_text=True,
    step=int,
    version=str,
    question=str,
    text=str,
    remarks=float,
    asked=float,
)
