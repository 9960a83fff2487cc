"""What a study's folder will hold, which follows from the tables that its measurements' jobs write."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property

from evalaware.dag.arguments import written_tables
from evalaware.dag.forecast import Forecast, PlannedJob, with_needs
from evalaware.errors import UserError, close_matches
from evalaware.measurements import claim_rules, known_tables, sections
from evalaware.steps.capture import capture_prompts
from evalaware.steps.generation import generate
from evalaware.steps.judging import judge
from evalaware.steps.subject import MAIN, Subject, slug
from evalaware.store.code import code_hash
from evalaware.store.keys import file_hash, key_of
from evalaware.study.report import plots_of


class Contents:
    def __init__(self, forecast: Forecast) -> None:
        self.forecast, self.config = forecast, (config := forecast.config)
        self.stands_alone = any(section.stands_alone for section in sections(config))
        rules = [*config.measurements, *([] if self.stands_alone else ["judge_errors"])]
        self.goals = list(dict.fromkeys(job for rule in rules for job in forecast.goals_of(rule)))
        self._measured = list(self.goals)
        if config.targets:
            wanted = self._targeted_tables()
            self.goals = [job for job in self.goals if wanted & tables_of(job)]
        elif config.labels.ids and self.generations:
            self.goals.append(forecast.named("measure_labelled", {"judge": slug(config.judge.name)}))
        written = set[str]().union(*map(tables_of, self.goals))
        self.tables = [name for name in known_tables(config) if name in written]
        self.plots = {plot.name: plot for plot in plots_of(config, self.tables)}

    def files_by_measurement(self) -> dict[str, tuple[list[str], list[str]]]:
        """Return the names of the tables and the figures that each one's folder declares, if the study has any."""
        found, tables, figures = {}, set(self.tables), set(self.plots)
        for section in sections(self.config):
            own_tables = [table.name for table in section.tables if table.name in tables]
            own_figures = [plot.name for plot in section.plots if plot.name in figures]
            if own_tables or own_figures:
                found[section.folder] = own_tables, own_figures
            tables, figures = tables - set(own_tables), figures - set(own_figures)
        return found

    def writers_of(self, tables: Iterable[str]) -> list[PlannedJob]:
        """Return the jobs that measure these tables."""
        wanted = set(self._checked(tables, self.tables, "table"))
        return [job for job in self.goals if wanted & tables_of(job)]

    def tables_behind(self, figures: Iterable[str]) -> list[str]:
        plots = [self.plots[name] for name in self._checked(figures, self.plots, "figure")]
        return [table.name for plot in plots for table in plot.tables if table.name in self.tables]

    @property
    def tables_behind_claims(self) -> list[str]:
        read = {table.name for rule in claim_rules(self.config) for table in rule.tables}
        return [name for name in self.tables if name in read]

    @cached_property
    def behind(self) -> list[PlannedJob]:
        """Return all the jobs that the measurements need."""
        return with_needs(self._measured)

    @property
    def generations(self) -> list[PlannedJob]:
        return [job for job in self.behind if job.builder is generate]

    @property
    def judgments(self) -> list[PlannedJob]:
        """Return the main judge's."""
        main = slug(self.config.judge.name)
        return [job for job in self.behind if job.builder is judge and job.wildcards["judge"] == main]

    @property
    def directions(self) -> list[PlannedJob]:
        """Return the jobs that fit a model's own direction anyway, so that exporting it adds no model work."""
        fits = (job for job in self.behind if job.rule == "fit_direction" and job.wildcards["variant"] == MAIN)
        fitted = {job.wildcards["model"]: job for job in fits}
        return [fitted[model.name] for model in self.config.models if model.name in fitted]

    @property
    def exports(self) -> list[PlannedJob]:
        models = [job.wildcards["model"] for job in self.directions]
        names = [f"export_direction/{model}" for model in models if self.activations_of(model)]
        names += ["export_generations"] if self.generations else []
        return [] if self.config.targets else list(map(self.forecast.job, names))

    @property
    def final_jobs(self) -> list[PlannedJob]:
        """Return the report's job, those of the results that it reads, and tracking's."""
        report = self.forecast.job("write_audit_report" if self.config.is_audit else "write_report")
        jobs = [report, *(job for job in report.needs if job.files)]
        if self.config.tracking.mode != "off" and not (self.config.targets or self.config.is_audit):
            jobs.append(self.forecast.job("track"))
        return jobs

    def activations_of(self, model: str) -> list[PlannedJob]:
        """Return what a direction's scale is exported from: as for steering, or else all the prompts that were read."""
        own = [job for job in self.behind if job.wildcards.get("model") == model]
        main = {job.rule: job for job in own if job.wildcards.get("variant") == MAIN}
        if "measure_scale" in main:
            return main["measure_scale"].needs
        return [job for job in own if job.builder is capture_prompts]

    def _checked(self, names: Iterable[str], known: Collection[str], what: str) -> list[str]:
        if unknown := [name for name in names if name not in known]:
            choices = ", ".join(known) or "none"
            raise UserError(f"The study {self.config.name} has no {what} {unknown[0]}. It has: {choices}.")
        return list(names)

    def _targeted_tables(self) -> set[str]:
        """Return those that `targets` asks for. A name may be both a figure's and a claim's."""
        config, known = self.config, defaultdict(list)
        for section in sections(config):
            for table in section.tables:
                known[table.name].append(table)
            for plot in section.plots:
                known[plot.name] += plot.tables
        for rule in claim_rules(config):
            known[rule.name] += rule.tables
        for given in config.targets:
            if (target := config.paper.targets.get(given, given)) not in known:
                close = close_matches(given, [*known, *config.paper.targets])
                raise UserError(f"targets: there is no figure or table named {given}, and no such claim. {close}")
            if not any(known[target][0].name in tables_of(job) for job in self.goals):
                raise UserError(f"targets: study {config.name} does not measure what {given} shows.")
        return {table.name for given in config.targets for table in known[config.paper.targets.get(given, given)]}


def tables_of(job: PlannedJob) -> set[str]:
    return {name for member in job.members for name in written_tables(job.builder, member.params)}


def report_code(subject: Subject) -> str:
    """Return a hash of the modules and the templates that word the report."""
    own = sections(subject.config)
    templates = [file_hash(path) for section in own for path in sorted(section.directory.glob("*.html"))]
    return key_of(
        [templates, *(code_hash(f"{one.package}.{name}") for one in own for name in ("findings", "claims", "design"))]
    )


def claims_code(subject: Subject) -> list[str]:
    return [code_hash(rule.apply.__module__) for rule in claim_rules(subject.config)]


def figures_code(subject: Subject, figures: Iterable[str]) -> list[str]:
    return [code_hash(contents_of(subject.forecast).plots[name].draw.__module__) for name in figures]


contents_of = cache(Contents)
