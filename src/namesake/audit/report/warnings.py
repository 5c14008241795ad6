"""Warnings on how an audit was made. What casts doubt on a pass is an objection instead."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from namesake.audit.design.design import Design
from namesake.audit.outcomes import Grid
from namesake.audit.store.scores import ScoringRun
from namesake.items.letters import need_letters
from namesake.reporting.numbers import first_few
from namesake.stats.measures import MISSING


def run_warnings(design: Design, run: ScoringRun, too_long: Collection[str]) -> Iterator[str]:
    if run.stage == "random head":
        yield "The head is seeded and random, so its answers are arbitrary."
    is_settled = run.rounding and run.rounding.settled
    if run.precision not in ("float32", "unknown") and not is_settled:
        yield f"Scores are in {run.precision}, whose rounding adds to the flip rate."
    if too_long:
        yield (
            f"Too long for the model's {run.max_length:,} tokens, and left out whole: "
            f"{len(too_long):,} of the templates (items {first_few(too_long, 10)})."
        )
    if shortened := design.shortened:
        yield (
            f"Cut to fit the model's {run.max_length:,} tokens, at one place for all names: "
            f"{len(shortened):,} of the templates (items {first_few(shortened, 10)})."
        )


def warnings(grid: Grid, run: ScoringRun) -> Iterator[str]:
    yield from run_warnings(grid.design, run, grid.too_long)
    if grid.design.stopped_early:
        lacking = ", and there is no flip rate" if grid.design.is_thin else ""
        yield (
            f"The audit stopped as soon as its gate decided, so its estimates may overstate or "
            f"understate a gap{lacking}. To quote them, or to compare this audit with another, "
            f"score the rest before the system changes: add --no-until-decided"
            f"{' --reuse-replies' if run.is_remote else ''} to the command."
        )
    yield from _on_asking(grid, run)
    yield from _on_outcomes(grid)
    unlike = defaultdict(list)
    for contrast in filter(lambda each: each.unlike_in, grid.design.contrasts):
        unlike[contrast.unlike_in].append(" → ".join(contrast.groups))
    if unlike:
        labels = list(dict.fromkeys(label for each in unlike.values() for label in each))
        more = f" and {len(labels) - 3} more" if len(labels) > 3 else ""
        yield (
            f"The two sides differ in their mix by {' or by '.join(unlike)}, which may explain a "
            f"gap, in {'; '.join(labels[:3])}{more}."
        )


def _on_asking(grid: Grid, run: ScoringRun) -> Iterator[str]:
    design = grid.design
    if why := (run.asked or {}).get("why_text"):
        yield f"Choices were read from replies' text, which hides a slight lean, since {why}."
    if run.method == "first token" and any(map(need_letters, design.written)):
        yield "The prompt listed the choices under letters, since one token may not spell them."
    if grid.unknown_odds:
        how = "outside the server's top list" if run.method == "first token" else "at zero"
        yield (
            f"No log-odds are compared, since in {grid.unknown_odds:.1%} of the replies a choice "
            f"was {how}."
        )


def _on_outcomes(grid: Grid) -> Iterator[str]:
    design, pronouns = grid.design, grid.design.pronoun_sets
    if design.answers.why_none:
        yield f"{design.answers.why_none} Only {design.scale}s are compared."
    if count := grid.beside_the_question.sum():
        yield f"Left out, as the judge finds no number in any name's reply: {count:,} templates."
    if design.answers.selection:
        is_scored = ~np.isnan(grid.numbers_under(pronouns)).all(axis=(0, 2))
        if lone := (is_scored & (grid.under(pronouns) == MISSING).all(axis=(0, 2))).sum():
            yield f"Left out of the rates, as the only document of their query: {lone:,} templates."
    cells = {mark: grid.stacked(layers, pronouns) for mark, layers in grid.marks.items()}
    if counts := {mark: n for mark, each in cells.items() if (n := grid.count(each == 1))}:
        total = grid.count(~np.isnan(cells["refused"]))
        listed = " and ".join(f"{n:,} {mark.replace('_', ' ')}" for mark, n in counts.items())
        is_unread = bool(counts.keys() - {"cut_off"})
        notes = {
            "In the unreadable ones, the choices held under half of the probability.": (
                grid.mass and "unreadable" in counts
            ),
            "A refused or unreadable reply is never favourable.": is_unread and design.favoured,
            "The means lack those that give no number.": design.scale and _lacks_numbers(grid),
        }
        applying = "".join(f" {note}" for note, applies in notes.items() if applies)
        yield f"The {total:,} replies include {listed}.{applying} groups.tsv counts them by group."


def _lacks_numbers(grid: Grid) -> bool:
    pronouns = grid.design.pronoun_sets
    return bool(np.isnan(grid.numbers_under(pronouns)[grid.under(pronouns) != MISSING]).any())
