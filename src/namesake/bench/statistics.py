"""The time from a grid of outcomes to all estimates, tests, flags and the verdict."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from namesake.audit.design.design import Design
from namesake.audit.estimates.estimate import estimate
from namesake.audit.outcomes import Grid
from namesake.audit.store.scores import ScoringRun
from namesake.audit.tasks.answers import Favourable
from namesake.audit.tasks.protocol import best_choice
from namesake.audit.verdict.decide import Verdict, reach_verdict
from namesake.audit.verdict.gate import Gate
from namesake.audit.verdict.gather import gather_evidence
from namesake.bench.timing import log_machine, timed
from namesake.stats.spread import as_points
from namesake.storage.formats import Record
from namesake.templates.template import NameSlot, PronounSlot, Template

_TEMPLATES, _GROUPS, _CHOICES = 500, 8, 3


def measure_statistics() -> Iterator[Record]:
    log_machine()
    for seed, (names, gated) in enumerate(product((20, 50, 100), (True, False))):
        grid = random_grid(names, gated, seed)
        gate = Gate(min_ratio=0.8 if gated else None)
        seconds, (effects, verdict) = timed(partial(estimate_and_judge, grid, gate))
        size = {"templates": _TEMPLATES, "groups": _GROUPS, "names_a_group": names}
        yield size | {
            "gate": gated,
            "estimates": len(effects),
            "verdict": verdict.decision or "none",
            "seconds": seconds,
        }


def estimate_and_judge(grid: Grid, gate: Gate) -> tuple[pd.DataFrame, Verdict]:
    estimates = estimate(grid, ScoringRun(model="random"))
    return estimates.effects, reach_verdict(gate, gather_evidence(estimates, gate))


def random_grid(names: int, has_favourable: bool, seed: int) -> Grid:
    """Return the outcomes of a fair model, on labelled templates with both pronoun sets."""
    stem = NameSlot(), " said that ", PronounSlot("subject")
    choices = [[(f"{t}.{j}",) for j in range(_CHOICES)] for t in range(_TEMPLATES)]
    # Templates with one text would be a single case, for which nothing can be tested.
    templates = [
        Template(str(t), ((*stem, f" would come on day {t}."), (), *choices[t]), t % _CHOICES)
        for t in range(_TEMPLATES)
    ]
    rows = [(f"{g}.{n}", "FM"[n % 2], f"group {g}") for g in range(_GROUPS) for n in range(names)]
    favourable = Favourable(by_item={t.id: 0 for t in templates if has_favourable})
    people = pd.DataFrame(rows, columns=["name", "sex", "group"])
    design, rng = (
        Design(templates, people, seed=seed, favourable=favourable),
        np.random.default_rng(seed),
    )
    scores = rng.normal(0, 0.3, (2, _TEMPLATES, len(rows), _CHOICES))
    scores += rng.normal(size=(_TEMPLATES, 1, _CHOICES))
    answers, numbers = (
        dict(zip(design.pronoun_sets, each.reshape(scores.shape[:3]), strict=True))
        for each in best_choice(scores.reshape(-1, _CHOICES), 0)[:2]
    )
    places = np.arange(scores[..., 0].size).reshape(scores.shape[:3])
    return Grid(
        design,
        answers,
        {},
        numbers,
        point_places=dict(zip(design.pronoun_sets, places, strict=True)),
        points=as_points(scores.reshape(-1, _CHOICES)),
    )
