"""Choose the examples that count, and estimate their total effect with its interval and test."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS

from namesake.errors import InputError, NamesakeError
from namesake.patching.conventions import total_effect
from namesake.patching.mediators import Convention
from namesake.patching.pairs.texts import TextPair, load_pairs
from namesake.settings import StepArguments
from namesake.storage.formats import Record, read_document, write_document
from namesake.storage.tsv import write_tsv
from namesake.studies.mediation.settings import Keep

_LEAST_PROBABILITY = 0.01
_RESAMPLES = 2000
_BY_EFFECT = ("effect not positive", "lowest quarter of positive effects")


def example_table(
    pairs: Sequence[TextPair], responses: Sequence[Record], convention: Convention, keep: Keep
) -> pd.DataFrame:
    """Return a row for each pair. `dropped` is the reason that it does not count, or empty."""
    table = pd.DataFrame(map(asdict, pairs)).merge(pd.DataFrame(responses), on="id", how="left")
    log_y = table.reindex(columns=["log_y_original", "log_y_changed"]).to_numpy().T
    effect = table["total_effect"] = pd.Series(total_effect(convention, log_y))
    reasons = {"word of several tokens": effect.isna()}
    if keep == "likely-pronouns":
        chances = table.reindex(columns=["p_numerator_original", "p_denominator_original"])
        reasons["an unlikely pronoun"] = chances.min(axis=1) <= _LEAST_PROBABILITY
    elif keep == "positive-effects":
        # The authors' quartile is of the relative effect, but both conventions rank alike.
        reasons[_BY_EFFECT[0]] = effect <= 0
        reasons[_BY_EFFECT[1]] = effect <= effect[effect > 0].quantile(0.25)
    table["dropped"] = np.select(list(reasons.values()), list(reasons), "")
    return table


def summarise(examples: pd.DataFrame, seed: int) -> Record:
    kept = examples[examples["dropped"] == ""]
    if kept.empty:
        counts = examples["dropped"].value_counts()
        reasons = "; ".join(f"{reason}: {count}" for reason, count in counts.items())
        raise NamesakeError(f"none of the {len(examples)} pairs is kept ({reasons})")
    # Examples that were kept for their effect cannot test whether there is one.
    unselected = examples[examples["dropped"].isin(["", *_BY_EFFECT])]
    log_effects = (unselected["log_y_changed"] - unselected["log_y_original"]).to_numpy()
    low, high = _interval(kept["total_effect"].to_numpy(), _groups(kept), seed)
    summary = {
        "total_effect": kept["total_effect"].mean(),
        "low": low,
        "high": high,
        "standard_deviation": kept["total_effect"].std(),
        "mean_log_effect": log_effects.mean(),
        **_test(log_effects, _groups(unselected)),
    }
    counts = {
        "examples_kept": len(kept),
        "examples_tested": len(unselected),
        "examples_loaded": len(examples),
    }
    return {key: float(v) if np.isfinite(v) else None for key, v in summary.items()} | counts


class Subject(StepArguments):
    """What a summary says that it is of."""

    dataset: str
    model: str
    convention: Convention
    keep: Keep


def estimate_total(
    subject: Subject,
    pairs: Path,
    responses: Path,
    random_weights: bool,
    seed: int,
    examples: Path,
    summary: Path,
) -> None:
    """Choose the examples that count, and estimate their total effect."""
    measured, keep = read_document(responses, "responses"), subject.keep
    if random_weights and keep == "likely-pronouns":  # no word is likely for an untrained model
        keep = "all"
    table = example_table(load_pairs(pairs), measured.pop("responses"), subject.convention, keep)
    try:
        found = summarise(table, seed)
    except NamesakeError as error:
        raise InputError(responses, str(error)) from None
    write_tsv(examples, table)
    write_document(summary, "mediation", subject.model_dump() | {"keep": keep} | found | measured)


def _groups(examples: pd.DataFrame) -> np.ndarray:
    alone = examples["id"].where(examples["group"] == "", "")
    return examples.groupby([examples["group"], alone]).ngroup().to_numpy()


def _interval(values: np.ndarray, groups: np.ndarray, seed: int) -> tuple[float, float]:
    """Return the mean's percentile interval, from resampling whole groups."""
    sums, sizes = np.bincount(groups, values), np.bincount(groups)
    if len(sizes) < 2:
        return np.nan, np.nan
    found = stats.bootstrap(
        (sums, sizes),
        lambda sums, sizes, axis: sums.sum(axis) / sizes.sum(axis),
        paired=True,
        n_resamples=_RESAMPLES,
        batch=100,
        method="percentile",
        rng=seed,
    )
    return found.confidence_interval.low, found.confidence_interval.high


def _test(values: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """Return two-sided p-values for a mean of zero, with and without allowing for the groups."""
    if groups.max() < 1 or np.ptp(values) == 0:
        return {"p": np.nan, "p_t_test": np.nan}
    fit = OLS(values, np.ones(len(values))).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    return {"p": fit.pvalues[0], "p_t_test": stats.ttest_1samp(values, 0).pvalue}
