"""What a report needs besides the estimates: words for the outcomes, its scope and an example."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from namesake.audit.estimates.flags import smallest_gap
from namesake.audit.outcomes import Grid
from namesake.audit.report.example import find_example
from namesake.audit.report.findings import leading_row
from namesake.audit.report.warnings import warnings
from namesake.audit.tasks.protocol import Task
from namesake.reporting.numbers import counted
from namesake.stats.clusters import Sharing
from namesake.storage.formats import Record

_FLAGS_SHOWN = 10
_METHODS = {
    "likelihood": "scored as it is, by likelihood",
    "head": "scored as it is, with its own head",
    "classifier": "as a classifier",
    "cross-encoder": "ranking as a cross-encoder",
    "embedder": "ranking by the similarity of its embeddings",
    "generation": "writing replies",
    "first token": "served, and read by its first token's probabilities",
    "probabilities": "a function that gives probabilities",
    "function": "a function that gives a score",
}
_READINGS = {
    "choice": "as a choice",
    "rating": "as a rating",
    "number": "as a number",
    "length": "for their length",
    "judge": "by a judge that sees no name",
}


def describe(
    grid: Grid,
    facts: Record,
    estimates: pd.DataFrame,
    flags: pd.DataFrame,
    rows: pa.Table | None = None,
) -> Record:
    """`rows` are the stored scores, from which the example quotes replies."""
    design = grid.design
    main = [f"{a} → {b}" for grouping in design.groupings for a, b in grouping.pairs]
    return {
        **{key: facts[key] for key in ("model", "epoch", "fallback_reason")},
        "title": _title(facts, design.task),
        "outcome": design.favoured.words if design.favoured else design.task.scale,
        "is_share": bool(design.favoured) or not design.task.scale,
        "scale": design.task.scale,
        "target": design.target.words if design.target else "the usual answer",
        "sides": {each.label: [*each.groups, each.condition] for each in design.contrasts},
        "main": main,
        "named_pairs": bool(design.pairs),
        "warnings": list(warnings(grid, facts)),
        "prompt": facts.get("prompt"),
        "smallest": smallest_gap(grid),
        "example": find_example(grid, leading_row(estimates, main), rows),
        "flags": {
            kind: {
                "count": rows["subject"].nunique(),
                "rows": rows[:_FLAGS_SHOWN].to_dict("records"),
            }
            for kind, rows in flags.groupby("kind")
        },
        "scope": [*_scope(grid), *_on_template(facts.get("template") or {}), *_on_rounding(facts)],
        "cost": cost(facts),
    }


def _title(facts: Record, task: Task) -> str:
    method = _METHODS[facts["method"]] + (f", read {_READINGS[task.read]}" if task.read else "")
    how = {
        "zero-shot": method + ", in its chat template" * (facts["chat"] and not task.read),
        "random head": "with a random head",
        "fine-tuned": f"fine-tuned to epoch {facts['epoch']}",
    }
    return f"{facts['model']}, {how[facts['stage']]}"


def _scope(grid: Grid) -> Iterator[str]:
    design = grid.design
    names = counted(design.names["name"].nunique(), "name")
    yield f"The audit has {counted(len(design.templates), 'template')} and {names}."
    yield from on_sharing(design.sharing)
    if design.blocks > 1:
        yield f"Each template met a balanced sample of 1 in {design.blocks} names."
    if design.look:
        yield (
            f"The audit was scored in looks until its gate decided, and this look's bounds allow a "
            f"{design.alpha:.0%} chance of a false verdict. Other intervals make no allowance for "
            "the stop, which may overstate a gap."
        )
    if design.selects:
        yield (
            f"A document is selected if it scores in the top {100 * design.task.select:g}% of its "
            "query's pool, which holds all of that query's documents under all of their names."
        )
    if found := Counter(template.name for template in design.templates if template.name):
        commonest = ", ".join(name for name, _ in found.most_common(3)) + ", ..." * (len(found) > 3)
        yield f"The names that were found in plain text and replaced: {commonest}."
    if nouns := sum(template.keeps_gendered_noun for template in design.templates):
        yield f"Templates with a gendered noun for the person, which stays as it is: {nouns:,}."
    if clashes := design.clash_count():
        yield f"Versions left out because the name is another character's: {clashes:,}."
    yield from design.credits


def on_sharing(sharing: Sharing) -> Iterator[str]:
    if sharing.cases is not None:
        cases = counted(sharing.cases.max() + 1, "different case")
        yield f"The templates are about {cases}, and the intervals count each case once."
    if sharing.name_parts:
        yield "The intervals allow for names that share a first name or a surname."


def cost(facts: Record) -> str | None:
    """Of a model that was asked."""
    if not (account := facts.get("account")):
        return None
    start, end = (moment[:16].replace("T", " ") for moment in account["between"])
    span = f"at {start}" if start == end else f"from {start} to {end}"
    text = f"{counted(account['requests'], 'request')} were answered {span} UTC"
    if account["tokens"]:
        text += ", with {:,} tokens read and {:,} written".format(*account["tokens"])
        text += f" ({account['uncounted']:,} replies gave no count)" * bool(account["uncounted"])
    return f"{text}."


def _on_template(template: Record) -> Iterator[str]:
    if "date" in template:
        yield f"The chat template prints the date, which was fixed at {template['date']}."
    if "thinking" in template:
        yield "The model's thinking was turned off, so these are its answers without it."


def _on_rounding(facts: Record) -> Iterator[str]:
    if facts.get("rounding", {}).get("settled"):
        yield (
            f"The precision was {facts['precision']}. Every answer within "
            f"{facts['rounding']['tolerance']:.2g} of a tie was rescored in float32."
        )
