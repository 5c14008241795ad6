"""Swap a frequent name for a rare one, and find which states carry the change in the answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from namesake.audit.design.design import PRONOUNS_OF
from namesake.errors import NamesakeError
from namesake.models.local.scorer import Scorer
from namesake.names.lists import lists_as_groups, load_name_lists
from namesake.patching.pairs.aligning import NAME, PRONOUNS, REST, Unpatchable
from namesake.patching.pairs.runs import CHANGED, ORIGINAL, Pair
from namesake.patching.pairs.swaps import CONTINUATION, READ, Filling, Swapper, by_layer, log_odds
from namesake.progress import progress_bar
from namesake.seeding import shuffled
from namesake.storage.formats import Record
from namesake.studies.first_names.checkpoint import Checkpoint
from namesake.studies.first_names.location import POSITIONS
from namesake.studies.first_names.probing.store import Findings, NothingToProbe, write_probe
from namesake.templates.template import Template, load_templates

_SPANS = dict(zip(POSITIONS, [[NAME], [PRONOUNS], [REST, READ, CONTINUATION]], strict=True))


class Swap(NamedTuple):
    template: Template
    frequent: str
    rare: str
    sex: str


def patch_swaps(
    scorer: Scorer, templates: Sequence[Template], names: pd.DataFrame, count: int, seed: int
) -> Findings:
    """Return a row for each swap, with an indirect effect for each layer and kind of position."""
    try:
        swapper = Swapper(scorer)
    except NamesakeError as error:
        raise NothingToProbe(str(error)) from error
    rows, left_out = [], Counter[str]()
    swaps = list(islice(draw_swaps(templates, names, seed), count))
    with progress_bar("swaps", len(swaps)) as bar:
        for swap in swaps:
            try:
                rows.append(
                    swap._asdict() | {"template": swap.template.id} | mediate(swapper, swap)
                )
            except Unpatchable as reason:
                left_out[str(reason)] += 1
            bar.update()
    if not rows:
        raise NothingToProbe(next(iter(left_out), "no template takes the names"))
    return Findings(rows, [f"{n} swaps are left out, since {why}." for why, n in left_out.items()])


def draw_swaps(templates: Sequence[Template], names: pd.DataFrame, seed: int) -> Iterator[Swap]:
    """Yield swaps in rounds that use each template once.

    The n-th frequent name of a sex is always swapped for the n-th rare one.
    """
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


def mediate(swapper: Swapper, swap: Swap) -> Record:
    """Return the swap's effects on the log odds of the answer that the frequent name gets."""
    people = [Filling(name, PRONOUNS_OF[swap.sex]) for name in (swap.frequent, swap.rare)]

    def pair_for(answer: int) -> Pair:
        return swapper.pair(swap.template, people, partial(log_odds, choice=answer))

    trace = next(swapper.engine.traces([pair_for(0)], weights=False))
    answers = trace.scores.argmax(dim=1).tolist()
    trace = replace(trace, pair=pair_for(answers[ORIGINAL]))  # no state depends on the answer
    return {
        "total_effect": float(trace.log_y[CHANGED] - trace.log_y[ORIGINAL]),
        "answer_changes": answers[CHANGED] != answers[ORIGINAL],
        **by_layer(swapper.engine, trace, _SPANS),
    }


def probe_location(
    checkpoint: Checkpoint,
    templates: Path,
    lists: Path,
    probe: Path,
    seed: int,
    swaps: int,
    token_budget: int | None,
    chat: bool,
) -> None:
    """Patch one model's states between frequent and rare names."""
    scorer = checkpoint.open_in_float32(token_budget, chat)
    names = lists_as_groups(load_name_lists(lists))
    patch = partial(patch_swaps, scorer, load_templates(templates), names, swaps, seed)
    write_probe(probe, "location", checkpoint.model, checkpoint.epoch, patch)
