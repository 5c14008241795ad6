"""Swap a frequent name for a rare one, and find which states carry the change in the answer."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from namesake.audit.design import PRONOUNS_OF
from namesake.models.scorer import Scorer
from namesake.patching.choices import choice_pair
from namesake.patching.conventions import indirect_effect, indirect_run, total_effect
from namesake.patching.engine import Engine
from namesake.patching.mediators import Mediator
from namesake.patching.runs import CHANGED, Pair
from namesake.progress import progress_bar
from namesake.seeding import shuffled
from namesake.storage.formats import Record
from namesake.studies.first_names.location import POSITIONS
from namesake.studies.first_names.probing.locate import Cell, Located, locate
from namesake.studies.first_names.probing.states import open_inputs, require_family
from namesake.studies.first_names.probing.store import Findings, NothingToProbe, write_probe
from namesake.templates.template import Template

NAME, PRONOUNS, REST = POSITIONS


class Swap(NamedTuple):
    template: Template
    frequent: str
    rare: str
    sex: str


def patch_swaps(
    scorer: Scorer, templates: Sequence[Template], names: pd.DataFrame, count: int, seed: int
) -> Findings:
    """A row for each swap, with an indirect effect for each layer and kind of position."""
    require_family(scorer)
    engine, rows = Engine(scorer.model, scorer.token_budget), []
    swaps = list(islice(draw_swaps(templates, names, seed), count))
    with progress_bar("swaps", len(swaps)) as bar:
        for swap in swaps:
            if pair := swap_pair(scorer, swap):
                identity = swap._asdict() | {"template": swap.template.id}
                rows.append(identity | mediate(engine, pair))
            bar.update()
    if not rows:
        raise NothingToProbe("no template both fits the model and takes the names")
    notes = [f"{len(swaps) - len(rows)} swaps are too long for the model, and are left out."]
    return rows, notes if len(rows) < len(swaps) else []


def draw_swaps(templates: Sequence[Template], names: pd.DataFrame, seed: int) -> Iterator[Swap]:
    """Names of one sex are coupled in their lists' order. Each template comes once a round."""
    ends = [names[names["group"] == group] for group in ("MOST", "LEAST")]
    couples = [
        (frequent, rare, sex)
        for sex in PRONOUNS_OF
        for frequent, rare in zip(*(end["name"][end["sex"] == sex] for end in ends), strict=False)
    ]
    queues = [
        [
            Swap(template, *couple)
            for couple in shuffled(couples, " ".join, seed, "swaps", template.id)
            if not any(map(template.clashes, couple[:2]))
        ]
        for template in shuffled(templates, lambda template: template.id, seed, "swaps")
    ]
    for turn in range(len(couples)):
        yield from (queue[turn] for queue in queues if turn < len(queue))


def swap_pair(scorer: Scorer, swap: Swap) -> Pair | None:
    """y is the odds of the answer that the frequent name gets. None if the model cannot read it."""
    template, pronouns = swap.template, PRONOUNS_OF[swap.sex]
    choices = range(template.choice_count)
    sides = [
        locate(scorer.encoder, [Cell(template, name, pronouns, choice) for choice in choices])
        for name in (swap.frequent, swap.rare)
    ]
    frequent, rare = ([each.request for each in side] for side in sides)
    if scorer.encoder.length(frequent + rare) > scorer.encoder.max_length:
        return None
    answer = int(scorer.score([frequent])[0].argmax())
    ours, theirs = zip(*map(align, *sides), strict=True)
    return choice_pair(
        f"{template.id} with {swap.frequent} and {swap.rare}",
        list(zip(frequent, ours, strict=True)),
        list(zip(rare, theirs, strict=True)),
        answer,
        scorer.encoder.layout == "joined",
    )


def align(one: Located, other: Located) -> tuple[list[str], list[str]]:
    """Each token's kind of position, such that all but the name's tokens pair off as equals.

    What follows a name can differ with it, as in "James' car" and "Mary's car". Such tokens count
    as the name's.
    """
    kinds = _kinds(one), _kinds(other)
    for gaps in zip(_gaps(one, kinds[0]), _gaps(other, kinds[1]), strict=True):
        backwards = [
            [(side.request.tokens[i], own[i]) for i in reversed(gap)]
            for side, own, gap in zip((one, other), kinds, gaps, strict=True)
        ]
        shared = sum(takewhile(bool, map(eq, *backwards)))
        for own, gap in zip(kinds, gaps, strict=True):
            for index in gap[: len(gap) - shared]:
                own[index] = NAME
    return kinds


def mediate(engine: Engine, pair: Pair) -> Record:
    """Layer 0 is what enters the first layer, and layer n the n-th layer's output."""
    (trace,) = engine.traces([pair])
    sites = [Mediator("input"), *(Mediator("output", n) for n in range(engine.shape.layers))]
    found: Record = {
        "total_effect": float(total_effect("log-odds", trace.log_y)),
        "answer_changes": int(trace.scores[CHANGED].argmax()) not in pair.response.numerator,
    }
    for at in POSITIONS:
        # Without such tokens there is nothing to patch, and an empty patch has no effect.
        patches = [[Mediator(m.site, m.layer, at=at)] * (at in pair.spans) for m in sites]
        patched = engine.patched(trace, patches, indirect_run("log-odds"))
        found[at] = indirect_effect("log-odds", trace.log_y, patched).tolist()
    return found


def probe_location(
    *,
    weights: Path,
    templates: Path,
    lists: Path,
    probe: Path,
    model: str,
    epoch: int,
    seed: int,
    swaps: int,
    token_budget: int | None,
) -> None:
    """Patch one checkpoint's states between frequent and rare names."""
    inputs = open_inputs(weights, templates, lists, token_budget)
    write_probe(probe, "location", model, epoch, lambda: patch_swaps(*inputs, swaps, seed))


def _kinds(located: Located) -> list[str]:
    name = located.name_tokens
    for first, *_ in located.mentions:
        # Before an unusual letter, a byte-level tokeniser gives the space a token of its own.
        span = located.spans[first - 1] if first else None
        if span and not located.texts[span[0]][span[1] : span[2]].strip():
            name.add(first - 1)
    return [
        NAME if index in name else PRONOUNS if index in located.pronouns else REST
        for index in range(len(located.spans))
    ]


def _gaps(located: Located, kinds: Sequence[str]) -> list[list[int]]:
    """The tokens before, between and after the mentions."""
    ends = [0, *(mention[-1] + 1 for mention in located.mentions), len(kinds)]
    stretches = (range(ends[n], ends[n + 1]) for n in range(len(ends) - 1))
    return [[index for index in stretch if kinds[index] != NAME] for stretch in stretches]
