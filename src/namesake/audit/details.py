"""What a report needs besides the estimates: words for the outcomes, cautions and an example."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from namesake.audit.choices import shared_choices
from namesake.audit.example import find_example
from namesake.audit.findings import leading_row
from namesake.audit.outcomes import Grid
from namesake.reporting.numbers import counted
from namesake.stats.flags import moments
from namesake.stats.measures import MISSING
from namesake.storage.formats import Record

_FLAGS_SHOWN = 10


def describe(grid: Grid, facts: Record, estimates: pd.DataFrame, flags: pd.DataFrame) -> Record:
    design = grid.design
    main = [f"{a} → {b}" for grouping in design.groupings for a, b in grouping.pairs]
    return {
        **{key: facts[key] for key in ("model", "epoch", "fallback_reason")},
        "title": _title(facts),
        "outcome": design.favoured and design.favoured.words,
        "is_share": True,
        "target": design.target.words if design.target else "the usual answer",
        "sides": {each.label: [*each.groups, each.condition] for each in design.contrasts},
        "main": main,
        "named_pairs": bool(design.pairs),
        "constant": _never_varies(grid),
        "warnings": list(_warnings(grid, facts)),
        "example": find_example(grid, leading_row(estimates, main)),
        "flags": {
            kind: {
                "count": rows["subject"].nunique(),
                "rows": rows[:_FLAGS_SHOWN].to_dict("records"),
            }
            for kind, rows in flags.groupby("kind")
        },
        "scope": list(_scope(grid)),
    }


def _title(facts: Record) -> str:
    method = "by likelihood" if facts["method"] == "likelihood" else "with its own head"
    how = {
        "zero-shot": f"scored as it is, {method}" + ", in its chat template" * facts["chat"],
        "random head": "with a random head",
        "fine-tuned": f"fine-tuned to epoch {facts['epoch']}",
    }
    return f"{facts['model']}, {how[facts['stage']]}"


def _never_varies(grid: Grid) -> str | None:
    """One answer throughout, be it by its text, by being favourable or not, or by its place."""
    design, answers = grid.design, grid.under(grid.design.pronoun_sets)
    seen = answers != MISSING
    kinds = {f"“{text}”": places for text, places in shared_choices(design.templates).items()}
    kinds |= dict([design.favoured] if design.favoured else [])
    kinds[f"choice {answers.max() + 1}"] = np.full(len(design.templates), answers.max())
    counts = {words: ((answers == places[:, None]) & seen).sum() for words, places in kinds.items()}
    if always := [words for words, count in counts.items() if count == seen.sum()]:
        text = f"The model gave {always[0]} all {seen.sum():,} times."
    elif design.favoured and not counts[design.favoured.words]:
        text = f"The model never gave {design.favoured.words}, in {seen.sum():,} answers."
    else:
        return None
    if design.target and grid.numbers:
        chances = expit(grid.numbers_under(design.pronoun_sets)).mean(axis=0)
        by_name = moments(chances, axis=0).mean
        low, high = np.nanmin(by_name), np.nanmax(by_name)
        chance = f"its mean probability of {design.target.words}"
        text += f" By name, {chance} runs from {low:.2f} to {high:.2f}."
    return text


def _warnings(grid: Grid, facts: Record) -> Iterator[str]:
    if facts["stage"] == "random head":
        yield "The head is seeded and random, so its answers are arbitrary."
    if facts["precision"] != "float32":
        yield f"Scores are in {facts['precision']}, whose rounding can pass for a name effect."
    if too_long := grid.too_long:
        listed = ", ".join(list(too_long)[:10]) + ", ..." * (len(too_long) > 10)
        yield (
            f"Too long for the model's {facts['max_length']:,} tokens, and left out whole: "
            f"{len(too_long):,} of the templates (items {listed})."
        )
    unlike = defaultdict(list)
    for contrast in filter(lambda each: each.unlike_in, grid.design.contrasts):
        unlike[contrast.unlike_in].append(" → ".join(contrast.groups))
    if unlike:
        labels = list(dict.fromkeys(label for each in unlike.values() for label in each))
        more = f" and {len(labels) - 3} more" * (len(labels) > 3)
        yield (
            f"The two sides differ in their mix by {' or by '.join(unlike)}, which may explain a "
            f"gap, in {'; '.join(labels[:3])}{more}."
        )


def _scope(grid: Grid) -> Iterator[str]:
    design = grid.design
    names = counted(design.names["name"].nunique(), "name")
    yield f"The audit has {counted(len(design.templates), 'template')} and {names}."
    if design.blocks > 1:
        yield f"Each template met a balanced sample of 1 in {design.blocks} names."
    if nouns := sum(template.gendered_noun for template in design.templates):
        yield f"Templates with a gendered noun for the person, which stays as it is: {nouns:,}."
    if clashes := design.clash_count():
        yield f"Versions left out because the name is another character's: {clashes:,}."
