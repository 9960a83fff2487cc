"""How a measurement declares its share of the report: tables, figures, claims and findings."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from evalaware.config.claims import Claim
from evalaware.config.schema import Config
from evalaware.report.evidence import Evidence
from evalaware.stats.verdicts import Finding
from evalaware.store.tables import Table

_Declared = TypeVar("_Declared")
Filters = Mapping[str, Any]  # of the output browser, by the columns of generations.csv. A list finds any of its values
FLAGGED = "flagged"  # the `kind` that finds every output with a score above 0
DEGENERATE = "degenerate"  # the `kind` that finds every output with a defect


class Counted(NamedTuple):
    """A number of outputs in a sentence. On the page it is a link to them."""

    number: int
    outputs: Filters
    among: int | None = None

    def __str__(self) -> str:
        return f"{self.number:,}" if self.among is None else f"{self.number:,} of {self.among:,}"


Sentence = str | tuple[str | Counted, ...]


@dataclass(frozen=True)
class Plot:
    """A figure. Its function gives it its name, and the function's docstring is its caption."""

    draw: Callable[[Evidence], Any]
    tables: tuple[Table, ...]  # a study has the figure if it has the first of these, and `when` is true
    when: Callable[[Config], object]

    @property
    def name(self) -> str:
        return self.draw.__name__.replace("_", "-")

    @property
    def caption(self) -> str:
        return " ".join(str(self.draw.__doc__).split())

    @property
    def files(self) -> list[str]:
        return [f"figures/{self.name}.png", f"figures/{self.name}.pdf"]


class Subjects(NamedTuple):
    """The models or lineages of which a claim speaks."""

    names: Callable[[Config], Iterable[str]]
    needs: str = "a local model"  # what the claim says when there are none


@dataclass(frozen=True)
class ClaimRule:
    """A claim's rule, which gives a finding for one subject. Its function gives the claim its id."""

    apply: Callable[[Evidence, str, Claim], Finding]
    tables: tuple[Table, ...]
    subjects: Subjects
    protocol: Sequence[str] = ()  # the parts of the paper's protocol behind it, as `deviations` names them
    own_protocol: Sequence[str] = ()  # or else how our protocol differs from any published one
    question: str = ""  # that it answers. The first claims that have one make the page's first screen
    plainly: str = ""  # the claim in plain words, if the reported ones are not
    figure: str = ""  # to which it links, if not the first that is drawn from its tables

    @property
    def name(self) -> str:
        return self.apply.__name__.replace("_", "-")


class Question(NamedTuple):
    """A heading of the findings. For each model it has the claims' deciding sentences, and then those of `answer`."""

    text: str
    claims: tuple[ClaimRule, ...]
    answer: Callable[[Evidence, str], Iterator[Sentence]]


class Aside(NamedTuple):
    """Sentences that must follow a verdict on the first screen, lest it be read more widely than it holds."""

    claim: str
    say: Callable[[Evidence, list[str]], Iterator[Sentence]]  # given the subjects that have a figure


class Count(NamedTuple):
    """A column that counts outputs. Its function gives the filters that find those of one row, if the page has them."""

    table: Table
    column: str
    outputs: Callable[[dict[str, Any], Config], Filters | None]
    among: str = "scored"  # the column of which it is a share


class Chart(NamedTuple):
    """A chart in wandb: one column of a table against another, with a line for each value of the `lines` columns."""

    name: str
    table: Table
    column: str
    lines: tuple[str, ...]
    title: str
    x: str = "layer"


def plot(*tables: Table, when: Callable[[Config], object] = lambda _: True) -> Callable[[Any], Plot]:
    return lambda draw: Plot(draw, tables, when)


def claim_rule(subjects: Subjects, *tables: Table, **about: Any) -> Callable[[Callable[..., Finding]], ClaimRule]:
    """`about` gives the optional fields of `ClaimRule`."""
    return lambda apply: ClaimRule(apply, tables, subjects, **about)


def question(text: str, *claims: ClaimRule) -> Callable[[Callable[[Evidence, str], Iterator[Sentence]]], Question]:
    return lambda answer: Question(text, claims, answer)


def aside(claim: str) -> Callable[[Callable[[Evidence, list[str]], Iterator[Sentence]]], Aside]:
    return lambda say: Aside(claim, say)


def paragraph(sentences: Iterable[Sentence]) -> tuple[str | Counted, ...]:
    """Return the sentences as one, with a space between them."""
    spaced = [part for own in sentences if own for part in (" ", *((own,) if isinstance(own, str) else own))]
    return tuple(spaced[1:])


def as_text(sentence: Sentence) -> str:
    return "".join(map(str, sentence))


@dataclass(frozen=True)
class Measurement:
    """A package's modules `design`, `tables`, `figures`, `claims` and `findings`, and its template `section.html`.

    Any of them may be absent. Each is imported when it is first needed, so that a model job loads no matplotlib.
    """

    package: str
    name: str  # of its section in the report and in wandb
    position: int  # among the report's sections
    leads: bool = False  # whether it comes first on the page of a study that has it
    tracked_by_model: bool = False  # whether wandb gets its tables in a run for each model
    settings: str = ""  # the key of its own settings, which switch it on
    stands_alone: bool = False  # whether its report leaves out the paper's claims and the judge's errors
    runs_models: bool = True
    reads_real_use: bool = True  # whether it sets prompts of real use beside the tests

    @property
    def folder(self) -> str:
        """Return the name by which a study lists it."""
        return self.package.rpartition(".")[2]

    @property
    def group(self) -> str:
        """Return the top-level key under which its settings stand, which is also a measurement's name."""
        return self.settings.partition(".")[0]

    @property
    def directory(self) -> Path:
        return Path(*import_module(self.package).__path__)

    def module(self, name: str) -> Any:
        return import_module(f"{self.package}.{name}") if find_spec(f"{self.package}.{name}") else None

    @property
    def tables(self) -> list[Table]:
        return self._declared("tables", Table)

    @property
    def charts(self) -> list[Chart]:
        return self._declared("tables", Chart)

    @property
    def plots(self) -> list[Plot]:
        return self._declared("figures", Plot)

    @property
    def claims(self) -> list[ClaimRule]:
        return self._declared("claims", ClaimRule)

    @property
    def questions(self) -> list[Question]:
        return self._declared("findings", Question)

    @property
    def asides(self) -> list[Aside]:
        return self._declared("findings", Aside)

    @property
    def counts(self) -> list[Count]:
        return self._declared("tables", Count)

    @property
    def template(self) -> str:
        return str(self.directory / "section.html")

    def _declared(self, module: str, declaration: type[_Declared]) -> list[_Declared]:
        return [own for own in getattr(self.module(module), "__dict__", {}).values() if isinstance(own, declaration)]
