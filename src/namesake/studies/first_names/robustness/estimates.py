"""Direct effects over several training seeds and several draws of the rare names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from namesake.audit.contrasts import OWN, Contrast, plan_contrasts
from namesake.audit.estimates import Estimator
from namesake.audit.outcomes import Grid, by_checkpoint, read_grid
from namesake.reporting.tables import write_table
from namesake.settings import StatisticsSettings
from namesake.stats.inference import Effect, Sampling, interval
from namesake.stats.measures import MISSING, Measure, Stratum, divide, stratify
from namesake.storage.formats import Record
from namesake.studies.first_names.design import load_panel, load_panel_design
from namesake.studies.first_names.robustness.report import robustness_table

ALL_TEMPLATES, NO_GENDERED_NOUN = "all templates", "no gendered noun"


def robust_effects(
    grids: Mapping[int, Grid], panel: pd.DataFrame, settings: StatisticsSettings, seed: int
) -> Iterator[Record]:
    """For each effect, a row over all runs and then one for each. `grids` is by training seed."""
    estimator = Estimator(next(iter(grids.values())), settings, seed)
    subsets = {
        subset: [
            Estimator(_within(grid, subset), settings, seed).list_measures((OWN,))
            for grid in grids.values()
        ]
        for subset in (ALL_TEMPLATES, NO_GENDERED_NOUN)
    }
    for contrast, (subset, by_seed) in product(pooled_contrasts(panel), subsets.items()):
        for name in by_seed[0]:
            measures = dict(zip(grids, (each[name] for each in by_seed), strict=True))
            rng = estimator.rng("robustness", name, contrast.label)
            rows = over_runs(measures, contrast, panel, estimator.sampling, settings, rng)
            identity = {"subset": subset, "measure": name, "contrast": contrast.label}
            yield from (identity | row for row in rows)


def _within(grid: Grid, subset: str) -> Grid:
    if subset == ALL_TEMPLATES:
        return grid
    flagged = np.array([template.gendered_noun for template in grid.design.templates])[:, None]
    kept = {key: np.where(flagged, MISSING, each) for key, each in grid.predictions.items()}
    return replace(grid, predictions=kept)


def pooled_contrasts(panel: pd.DataFrame) -> list[Contrast]:
    """With the draws pooled, so that a side holds a name's first row and no later one."""
    pooled = panel.assign(group=np.where(panel["draw"] == 0, "MOST", "LEAST"))
    return [one for one in plan_contrasts(pooled, ("she", "he")) if one.pronouns == (OWN,)]


def over_runs(
    measures: Mapping[int, Measure],
    contrast: Contrast,
    panel: pd.DataFrame,
    sampling: Sampling,
    settings: StatisticsSettings,
    rng: np.random.Generator,
) -> list[Record]:
    # A name that comes up in two draws is one piece of evidence, and is resampled as one.
    first_row = panel.index.to_series().groupby([panel["name"], panel["sex"]]).transform("min")
    source, sides = first_row.to_numpy(), (contrast.first, contrast.second)
    draws = sorted(set(panel["draw"]) - {0})
    lists = [[s[source] & panel["draw"].isin([0, d]).to_numpy() for s in sides] for d in draws]
    runs = np.array(
        [
            [Effect((measure, measure), pair, contrast.strata, sampling).estimate for pair in lists]
            for measure in measures.values()
        ]
    )
    averaged = [
        _averaged(list(measures.values()), each, source, contrast.strata, sampling)
        for each in zip(*lists, strict=True)
    ]
    effect = Effect(averaged, sides, contrast.strata, sampling)
    resampled = effect.resampled(settings.resamples, rng)
    with np.errstate(invalid="ignore"):  # an effect over a base of zero has no spread
        seed_sd, draw_sd = (_sd(runs.mean(axis=axis)) for axis in (1, 0))
    if len(runs) > 1:
        # Resampling a handful of seeds would understate their spread; Student's t does not.
        # Its tails are heavy, so even quantiles stand in for random draws.
        t = stats.t.ppf((rng.permutation(len(resampled)) + 0.5) / len(resampled), len(runs) - 1)
        resampled = np.maximum(resampled + t * seed_sd / np.sqrt(len(runs)), -1)
    low, high = interval(resampled)
    overall = {"effect": effect.estimate, "low": low, "high": high}
    overall |= {"seed_sd": seed_sd, "draw_sd": draw_sd, "seeds": len(runs), "draws": len(draws)}
    each_run = [
        {"seed": seed, "draw": draw, "effect": runs[i, j]}
        for i, seed in enumerate(measures)
        for j, draw in enumerate(draws)
    ]
    return [row | {"templates": effect.templates} for row in (overall, *each_run)]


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
    settings: StatisticsSettings,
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
        found = robust_effects(grids, names, settings, seed)
        rows += [{"model": model, "epoch": epoch} | row for row in found]
    write_table(robustness_table(pd.DataFrame(rows)), table, *printed)


def _averaged(
    measures: Sequence[Measure],
    lists: Sequence[np.ndarray],
    source: np.ndarray,
    strata: np.ndarray,
    sampling: Sampling,
) -> Measure:
    """One side's mean over seeds and draws, given a weight for each name's first row."""
    sides = [stratify(each, each, strata, sampling.offered) for each in np.unique(lists, axis=0)]

    def measure(_: Sequence[Stratum], weights: np.ndarray) -> np.ndarray:
        total, count = np.zeros((2, len(sampling.offered), weights.shape[1]))
        for values in (each(side, weights[source]) for each in measures for side in sides):
            total += np.nan_to_num(values)
            count += ~np.isnan(values)
        return divide(total, count)

    return measure


def _sd(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan
