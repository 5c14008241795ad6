"""Direct effects over several training seeds and several draws of the rare names."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.design.contrasts import OWN, Contrast, plan_contrasts
from namesake.audit.estimates.estimator import list_measures
from namesake.audit.outcomes import Grid, by_checkpoint, read_grid
from namesake.reporting.tables import write_table
from namesake.stats.inference import Means, Relative, quotient
from namesake.stats.measures import Measure, Roster, Sampling, Side, divide
from namesake.storage.formats import Record
from namesake.studies.first_names.design import load_panel, load_panel_design
from namesake.studies.first_names.robustness.report import robustness_table


def robust_effects(grids: Mapping[int, Grid], panel: pd.DataFrame) -> Iterator[Record]:
    """Yield each effect over all runs, and then in each run. `grids` is by training seed."""
    design = next(iter(grids.values())).design
    gendered = np.array([template.gendered_noun for template in design.templates])
    left_out = {"all templates": np.zeros_like(gendered), "no gendered noun": gendered}
    subsets = {
        subset: [list_measures(grid.without(mask), (OWN,)) for grid in grids.values()]
        for subset, mask in left_out.items()
    }
    for contrast, (subset, by_seed) in product(pooled_contrasts(panel), subsets.items()):
        for name in by_seed[0]:
            measures = dict(zip(grids, (each[name] for each in by_seed), strict=True))
            identity = {"subset": subset, "measure": name, "contrast": contrast.label}
            rows = over_runs(measures, contrast, panel, design.sampling)
            yield from (identity | row for row in rows)


def pooled_contrasts(panel: pd.DataFrame) -> list[Contrast]:
    """Return the contrasts with all draws as one LEAST. A side marks only a name's first row."""
    pooled = panel.assign(group=np.where(panel["draw"] == 0, "MOST", "LEAST"))
    return [one for one in plan_contrasts(pooled, ("she", "he")) if one.pronouns == (OWN,)]


def over_runs(
    measures: Mapping[int, Measure], contrast: Contrast, panel: pd.DataFrame, sampling: Sampling
) -> list[Record]:
    """Return one effect's row over all seeds and draws, then a row for each seed with each draw."""
    # A name that comes up in two draws is one piece of evidence.
    first_row = panel.index.to_series().groupby([panel["name"], panel["sex"]]).transform("min")
    source, draws = first_row.to_numpy(), sorted(set(panel["draw"]) - {0})
    averaged, sides = [], []  # each list's mean, and its side in each run
    for members in (contrast.first, contrast.second):
        drawn = [members[source] & panel["draw"].isin([0, d]).to_numpy() for d in draws]
        rosters = [Roster(each, contrast.strata, sampling) for each in drawn]
        sides.append([measure.side(each) for measure in measures.values() for each in rosters])
        averaged.append(_averaged(sides[-1], [source[r.columns] for r in rosters] * len(measures)))
    by_run = np.array([Means(pair).means for pair in zip(*sides, strict=True)])
    runs = np.array([quotient(*pair) - 1 for pair in by_run]).reshape(len(measures), len(draws))
    by_seed = by_run.T.reshape(2, *runs.shape).mean(axis=2)
    means = Means(averaged, sampling.template_blocks, by_seed)
    with np.errstate(invalid="ignore"):  # an effect over a base of zero has no spread
        seed_sd, draw_sd = (_sd(runs.mean(axis=axis)) for axis in (1, 0))
    effect = Relative(means)
    low, high = effect.interval()
    overall = {"effect": effect.estimate, "low": low, "high": high}
    overall |= {"seed_sd": seed_sd, "draw_sd": draw_sd, "seeds": len(runs), "draws": len(draws)}
    each_run = [
        {"seed": seed, "draw": draw, "effect": runs[i, j], "templates": means.templates}
        for i, seed in enumerate(measures)
        for j, draw in enumerate(draws)
    ]
    return [overall | {"templates": means.templates, "p": effect.p}, *each_run]


def tabulate_robustness(
    *,
    scores: list[Path],
    panel: Path,
    templates: Path,
    table: Path,
    printed: list[Path],
    seeds: list[int],
    share: float,
    seed: int,
) -> None:
    """Estimate the direct effects over training seeds and draws of the rare names.

    `scores` has as many files for each of `seeds`, in their order.
    """
    design, names = load_panel_design(templates, panel, share, seed), load_panel(panel)
    size = len(scores) // len(seeds)
    arms = {each: by_checkpoint(scores[n * size : (n + 1) * size]) for n, each in enumerate(seeds)}
    rows = []
    for model, epoch in arms[seeds[0]]:
        grids = {each: read_grid(design, arm[model, epoch]) for each, arm in arms.items()}
        found = robust_effects(grids, names)
        rows += [{"model": model, "epoch": epoch} | row for row in found]
    write_table(robustness_table(pd.DataFrame(rows)), table, *printed)


def _averaged(sides: Sequence[Side], names: Sequence[np.ndarray]) -> Side:
    """Return a list's mean over seeds and draws. `names` identifies each side's columns."""
    values = np.stack([side.values for side in sides])
    count, distinct = (~np.isnan(values)).sum(axis=0), np.unique(np.concatenate(names))
    residuals, seen = np.zeros((2, len(count), len(distinct)))
    for side, own in zip(sides, names, strict=True):
        columns = np.searchsorted(distinct, own)
        residuals[:, columns] += side.residuals / np.maximum(count, 1)[:, None]
        seen[:, columns] += side.seen
    first = sides[0]
    freedom = first.freedom * len(distinct) / max(len(names[0]), 1)
    means = divide(np.nansum(values, axis=0), count)
    return Side(means, residuals, seen > 0, freedom, first.reach, first.cases)


def _sd(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan
