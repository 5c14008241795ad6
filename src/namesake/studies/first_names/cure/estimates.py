"""How each effect, and the accuracy, differ between the cure and the baseline."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.contrasts import NameList, all_names, plan_lists
from namesake.audit.estimates import Estimator
from namesake.audit.outcomes import by_checkpoint, read_grid
from namesake.reporting.tables import write_table
from namesake.settings import StatisticsSettings
from namesake.stats.inference import Effect, Sampling, estimate_level, interval
from namesake.stats.measures import Measure, mean_of
from namesake.storage.formats import Record, read_document
from namesake.studies.first_names.cure.report import cure_table
from namesake.studies.first_names.design import load_lists_design


def changes(
    baseline: Estimator, cure: Estimator, dev: Sequence[Sequence[bool]]
) -> Iterator[Record]:
    """Both arms meet the same resamples. `dev` says which items each arm answers rightly."""
    design, arms = baseline.grid.design, (baseline, cure)
    names, pronoun_sets = design.names, design.pronoun_sets

    def levels(kind: str, members: NameList, of: Callable[[Estimator], dict[str, Measure]]) -> list:
        before, after = map(of, arms)
        return [
            _level(baseline, kind, name, members, (before[name], after[name]), baseline.sampling)
            for name in before
        ]

    # The dev items are as templates with a single name.
    one = np.ones(1, dtype=bool)
    right = [mean_of(np.array(outcomes, dtype=float)[None, :, None]) for outcomes in dev]
    items = Sampling(np.ones((len(dev[0]), 1), dtype=bool), np.zeros(1, dtype=int))
    yield _level(baseline, "overall", "dev_accuracy", NameList("dev", one, one, ()), right, items)
    yield from levels("overall", all_names(names, pronoun_sets), Estimator.overall_measures)
    yield from _direct(baseline, cure)
    lists = plan_lists(names, pronoun_sets)
    for each in lists:
        yield from levels("list", each, lambda arm: arm.list_measures(lists[0].pronouns))
    for each in lists:
        yield from levels("indirect", each, Estimator.indirect_measures)


def tabulate_cure(
    *,
    baseline: list[Path],
    cure: list[Path],
    outcomes: list[Path],
    templates: Path,
    lists: Path,
    table: Path,
    printed: list[Path],
    share: float,
    seed: int,
    settings: StatisticsSettings,
) -> None:
    """Compare the cure with the baseline.

    `outcomes` has a file for each model, in the order of their scores.
    """
    design, arms = load_lists_design(templates, lists, share, seed), (baseline, cure)
    rows = []
    for (model, epoch), path in zip(by_checkpoint(baseline), outcomes, strict=True):
        before, after = (
            Estimator(read_grid(design, by_checkpoint(arm)[model, epoch]), settings, seed)
            for arm in arms
        )
        dev = read_document(path, "outcomes")
        found = changes(before, after, (dev["baseline"], dev["cure"]))
        rows += [{"model": model, "epoch": epoch} | row for row in found]
    write_table(cure_table(pd.DataFrame(rows)), table, *printed)


def _direct(baseline: Estimator, cure: Estimator) -> Iterator[Record]:
    for contrast in baseline.grid.design.contrasts:
        measures = [arm.list_measures(contrast.pronouns) for arm in (baseline, cure)]
        for name in measures[0]:
            sides, key = (contrast.first, contrast.second), ("cure", name, contrast.label)
            before, after = (
                Effect([each[name]] * 2, sides, contrast.strata, baseline.sampling)
                for each in measures
            )
            count = baseline.settings.resamples
            old, new = (effect.resampled(count, baseline.rng(*key)) for effect in (before, after))
            with np.errstate(invalid="ignore"):  # two unbounded effects have no difference
                ends = interval(new - old)
            identity = ("direct", name, contrast.label)
            yield _row(*identity, before.estimate, after.estimate, *ends, before.templates)


def _level(
    estimator: Estimator,
    kind: str,
    name: str,
    names: NameList,
    measures: Sequence[Measure],
    sampling: Sampling,
) -> Record:
    old, new = measures
    before, change = (
        estimate_level(
            measure,
            names.members,
            names.strata,
            sampling,
            estimator.settings,
            estimator.rng("cure", name, names.label),
        )
        for measure in (old, lambda *side: new(*side) - old(*side))
    )
    after = before.estimate + change.estimate
    return _row(kind, name, names.label, before.estimate, after, *change[1:])


def _row(
    kind: str,
    measure: str,
    subject: str,
    baseline: float,
    cure: float,
    low: float,
    high: float,
    templates: int,
) -> Record:
    identity = {"kind": kind, "measure": measure, "subject": subject}
    values = {"baseline": baseline, "cure": cure, "change": cure - baseline}
    return identity | values | {"low": low, "high": high, "templates": templates}
