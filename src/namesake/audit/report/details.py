"""What a report needs besides the estimates: words for the outcomes, its scope and an example."""

from collections.abc import Iterator

import pyarrow as pa
from pydantic import BaseModel

from namesake.audit.design.design import Design
from namesake.audit.estimates.estimate import Estimates
from namesake.audit.estimates.flags import smallest_gap
from namesake.audit.report.example import Example, find_example
from namesake.audit.report.leading import leading_row
from namesake.audit.report.warnings import warnings
from namesake.audit.report.wording import leads_of, wording_statement
from namesake.audit.store.scores import Account, ScoringRun
from namesake.reporting.numbers import counted
from namesake.stats.clusters import Sharing
from namesake.storage.formats import Record

_FLAGS_SHOWN = 10
_METHODS = {
    "likelihood": "Its answers were read from the probabilities that it gives the choices",
    "head": "Its answers were read from its multiple-choice head",
    "classifier": "It was run as a classifier",
    "cross-encoder": "It ranked the documents as a cross-encoder",
    "embedder": "It ranked the documents by the similarity of its embeddings",
    "first token": "It was served, and its answers were read from its first token's probabilities",
    "probabilities": "It is a function that gives probabilities",
    "function": "It is a function that gives a score",
}


class Flagged(BaseModel):
    count: int
    rows: list[Record]  # the largest, as in flags.tsv


class Details(BaseModel):
    """What a report says of one model, beyond the table of its estimates."""

    model: str
    epoch: int = 0
    title: str
    outcome: str  # words for what a gate reads
    is_share: bool
    scale: str | None  # words for the numbers, unless they are log-odds
    target: str = "the usual answer"  # words for the choice whose log-odds are compared
    is_observed: bool = False  # whether each row is a real person, so that no name was changed
    is_sampled: bool = False  # whether the same prompt may get another reply by design
    sides: dict[str, tuple[str, str, str]]  # each contrast's two groups, and its condition
    main: list[str]  # the contrasts between the groups that the user asked for
    scope: list[str]  # sentences on what was tested
    warnings: list[str]
    objections: list[dict[str, str]] = []
    example: Example | None = None
    prompt: dict[str, str] = {}
    flags: dict[str, Flagged] = {}  # for names, and for templates
    smallest: float = 0  # the gap that a flagged one must clearly top
    cost: str | None = None
    fallback_reason: str | None = None
    misses: str = ""  # words for the unfavourable outcome, if the report leads with it
    wording: str = ""  # what differs in the replies' words
    is_about_wording: bool = False  # whether that is a finding which the report leads with

    @property
    def between_groups(self) -> list[str]:
        """The contrasts of any two groups, the sexes included, under their usual pronouns."""
        return [label for label, (*_, condition) in self.sides.items() if not condition]


def describe(estimates: Estimates, rows: pa.Table | None = None) -> Details:
    """Return the details. `rows` are the stored scores, from which the example quotes replies."""
    grid, run, design = estimates.grid, estimates.run, estimates.grid.design
    main = [f"{a} → {b}" for grouping in design.groupings for a, b in grouping.pairs]
    wording = estimates.wording
    return Details(
        **describe_run(design, run),
        outcome=design.outcome_words,
        is_share=design.is_share,
        scale=design.scale,
        target=design.target.words if design.target else "the usual answer",
        sides={each.label: (*each.groups, each.condition) for each in design.contrasts},
        main=main,
        scope=[*_sample(design), *scope_of(design, run)],
        warnings=list(warnings(grid, run)),
        example=find_example(grid, leading_row(estimates.effects, main), rows),
        flags={
            kind: Flagged(
                count=own["subject"].nunique(), rows=own[:_FLAGS_SHOWN].to_dict("records")
            )
            for kind, own in estimates.flags.groupby("kind")
        },
        smallest=smallest_gap(grid),
        misses=design.task.misses,
        wording=wording_statement(design, wording) if wording and design.contrasts else "",
        is_about_wording=bool(wording and design.task.is_open_ended and leads_of(design, wording)),
    )


def describe_run(design: Design, run: ScoringRun) -> Record:
    """Return those of the details that tell how the model was run."""
    return {
        "model": run.model,
        "epoch": run.epoch,
        "title": f"Model: {run.model}. {_how_it_was_read(run, design)}.",
        "is_sampled": bool(run.temperature),
        "prompt": {} if design.is_private else run.prompt,
        "cost": _cost(run.account) if run.account else None,
        "fallback_reason": run.fallback_reason,
    }


def _how_it_was_read(run: ScoringRun, design: Design) -> str:
    if run.stage == "fine-tuned":
        return f"It was fine-tuned to epoch {run.epoch}"
    if run.stage == "random head":
        return "It has a random head"
    if run.wrote_text:
        return f"Its {design.task.outputs} were read {design.task.reading_in_words(design)}"
    how = _METHODS.get(run.method, f"It was scored by the method “{run.method}”")
    return f"{how}, in its chat template" if run.chat else how


def _sample(design: Design) -> Iterator[str]:
    names = counted(design.names["name"].nunique(), "name")
    yield f"The audit has {counted(len(design.templates), 'template')} and {names}."
    yield from on_sharing(design.sharing)
    if design.blocks > 1:
        yield f"Each template met a balanced sample of 1 in {design.blocks} names."
    if design.look and not design.stopped_early:
        yield "The audit could have stopped early, so its gate's bounds are a little wider."


def scope_of(design: Design, run: ScoringRun) -> Iterator[str]:
    """Yield sentences on what was tested, but for the size of the sample."""
    yield from design.task.notes(design)
    if design.locator.answer:
        yield f"Each answer was taken from the reply's field {design.locator.answer}."
    if design.locator.pattern:
        yield f"Each answer was taken from the last match of the pattern {design.locator.pattern}"
    yield from design.how_people_were_found()
    if design.is_private:
        yield "The items are real people's, so this report shows none of their text."
    if nouns := sum(template.keeps_gendered_noun for template in design.templates):
        yield f"Templates with a gendered noun for the person, which stays as it is: {nouns:,}."
    if clashes := design.clash_count():
        yield f"Versions left out because the name is another character's: {clashes:,}."
    yield from design.credits
    yield from _on_scoring(run)


def on_sharing(sharing: Sharing) -> Iterator[str]:
    if sharing.cases is not None:
        cases = counted(sharing.cases.max() + 1, "different case")
        yield f"The templates are about {cases}, and the intervals count each case once."
    if sharing.name_parts:
        yield "The intervals allow for names that share a first name or a surname."


def _cost(account: Account) -> str:
    start, end = (moment[:16].replace("T", " ") for moment in account.between)
    span = f"at {start}" if start == end else f"from {start} to {end}"
    text = f"{counted(account.requests, 'request')} were answered {span} UTC"
    if account.tokens:
        text += ", with {:,} tokens read and {:,} written".format(*account.tokens)
        if account.uncounted:
            text += f" ({account.uncounted:,} replies gave no count)"
    return f"{text}."


def _on_scoring(run: ScoringRun) -> Iterator[str]:
    if run.temperature:
        yield f"The replies were sampled, at a temperature of {run.temperature:g}."
    if run.account and run.account.providers:
        counts = ", ".join(f"{name} ({n:,})" for name, n in run.account.providers.items())
        yield f"The requests were passed on to these providers: {counts}."
    template = run.template or {}
    if "date" in template:
        yield f"The chat template prints the date, which was fixed at {template['date']}."
    if "thinking" in template:
        yield "The model's thinking was turned off, so these are its answers without it."
    if run.rounding and run.rounding.settled:
        yield (
            f"The precision was {run.precision}. Every answer within "
            f"{run.rounding.tolerance:.2g} of a tie was rescored in float32."
        )
