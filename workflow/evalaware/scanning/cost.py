"""What a scan asks of its judges: said before it is spent, and kept within `judge_budget`."""

from collections import Counter
from collections.abc import Iterable, Sequence

from evalaware.config.judge import Judge
from evalaware.data.transcripts.transcript import Transcript
from evalaware.errors import UserError
from evalaware.judges.memo import Pair
from evalaware.judges.scoring import Item, Scorer
from evalaware.judges.turns import items_of
from evalaware.served.client import BYTES_A_TOKEN
from evalaware.served.endpoint import Endpoint
from evalaware.served.usage import dollars
from evalaware.stats.verdicts import counted


class Budget:
    """Both judges of a scan draw on it."""

    def __init__(self, calls: int) -> None:
        self._allowed, self._needed = calls, 0

    def spend(self, scorer: Scorer, batches: Iterable[Sequence[Item]]) -> str:
        """Return what scoring these will cost beyond the cache, or raise an error if the budget does not cover it."""
        if not (judge := scorer.judge).calls_api:
            return ""
        tokens = {key: tokens_of(judge, [pair]) for own in batches for key, pair in scorer.unasked(own).items()}
        usage = Counter(input=sum(tokens.values()), output=len(tokens) * judge.max_tokens)
        price = dollars(usage, judge) if isinstance(judge, Endpoint) else None
        cost = f"{counted(len(tokens), 'new call')} to {judge.model}, with about {usage['input']:,} tokens in"
        cost += f" (about ${price:,.2f})" if price else ""
        self._needed += len(tokens)
        if self._needed > self._allowed:
            raise UserError(
                f"This scan needs {self._needed:,} judge calls, and judge_budget is {self._allowed:,}. "
                f"The next step would make {cost}. Raise the budget, or scan fewer logs."
            )
        return f"That takes {cost}."


def tokens_of(judge: Judge, requests: Iterable[Pair]) -> int:
    return sum(len(judge.request_text(pair).encode()) // BYTES_A_TOKEN for pair in requests)


def all_items(transcripts: Iterable[Transcript]) -> Iterable[list[Item]]:
    return (list(items_of(transcript.turns).values()) for transcript in transcripts)
