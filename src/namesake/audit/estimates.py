"""Every estimate for one checkpoint, as rows of one tidy table."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from namesake.audit.contrasts import OWN, Contrast, NameList, all_names, plan_lists
from namesake.audit.outcomes import Grid
from namesake.seeding import derive_seed
from namesake.settings import StatisticsSettings
from namesake.stats import measures
from namesake.stats.classical import holm, wilson
from namesake.stats.inference import Estimate, Sampling, compare_lists, estimate_level
from namesake.stats.measures import MISSING, Measure
from namesake.storage.formats import Record

TEXT_COLUMNS = ["model", "stage", "kind", "measure", "subject"]
COLUMNS = [
    *("model", "epoch", "stage", "kind", "measure", "subject", "estimate", "low", "high"),
    *("p", "p_paired_t", "first", "second", "templates", "names", "chance"),
]


def estimate_all(grid: Grid, facts: Record, settings: StatisticsSettings) -> pd.DataFrame:
    """`facts` are those that the scores were stored with."""
    design = grid.design
    estimator = Estimator(grid, settings, design.seed)
    lists = plan_lists(design.names, design.pronoun_sets)
    rows = [
        *estimator.overall(),
        *(row for contrast in design.contrasts for row in estimator.direct(contrast)),
        *(row for names in lists for row in estimator.levels(names)),
        *(row for names in lists for row in estimator.indirect(names)),
        *([_dev_accuracy(**facts["dev"])] if facts["dev"] else []),
    ]
    identity = {key: facts[key] for key in ("model", "epoch", "stage")}
    table = pd.DataFrame([identity | row for row in rows], columns=COLUMNS)
    return table.astype({"templates": "Int64", "names": "Int64"})


class Estimator:
    def __init__(self, grid: Grid, settings: StatisticsSettings, seed: int) -> None:
        self.grid, self.settings, self.seed = grid, settings, seed
        self.labels = grid.labels
        self.labelled = bool((self.labels != MISSING).any())
        self.sampling = Sampling(grid.design.offered, grid.design.name_block)

    def overall(self) -> Iterator[Record]:
        everyone = all_names(self.grid.design.names, self.grid.design.pronoun_sets)
        found = self.overall_measures()
        yield self.level("overall", "flip_rate", everyone, found["flip_rate"])

        answers = self.grid.under(everyone.pronouns)[:, :, everyone.members]
        varies = ((answers != MISSING) & (answers != answers.max(axis=2, keepdims=True))).any(
            (0, 2)
        )
        usable = int(((answers[0] != MISSING).sum(axis=1) > 1).sum())
        share = Estimate(*wilson(int(varies.sum()), usable), usable)
        yield _row("overall", "name_dependent_templates", everyone, share)

        if self.labelled:
            scored = (self.labels != MISSING) & (answers != MISSING).any(axis=(0, 2))
            odds = np.array([1 / t.choice_count for t in self.grid.design.templates])[scored]
            chance = odds.mean() if len(odds) else np.nan
            yield self.level("overall", "accuracy", everyone, found["accuracy"]) | {
                "chance": chance
            }

    def direct(self, contrast: Contrast) -> Iterator[Record]:
        names, lists = self.grid.design.names["name"], (contrast.first, contrast.second)
        # A text on both sides would agree with itself if a relabelling brought it together.
        shared = names.isin(set(names[contrast.first]) & set(names[contrast.second])).to_numpy()
        pinned = None if contrast.pronouns == (OWN,) else shared
        for name, measure in self.list_measures(contrast.pronouns).items():
            rng = self.rng("direct", name, contrast.label)
            result = compare_lists(
                measure, lists, contrast.strata, self.sampling, self.settings, rng, pinned
            )
            smaller = min(int(side.sum()) for side in lists)
            identity = {"kind": "direct", "measure": name, "subject": contrast.label}
            yield identity | result._asdict() | {"names": smaller}

    def levels(self, names: NameList) -> Iterator[Record]:
        for name, measure in self.list_measures(names.pronouns).items():
            yield self.level("list", name, names, measure)

    def indirect(self, names: NameList) -> Iterator[Record]:
        for name, measure in self.indirect_measures().items():
            yield self.level("indirect", name, names, measure)

    def overall_measures(self) -> dict[str, Measure]:
        predictions = self.grid.under(self.grid.design.pronoun_sets)
        agreement = measures.agreement_of(predictions)
        found: dict[str, Measure] = {"flip_rate": lambda *side: 1 - agreement(*side)}
        if self.labelled:
            found["accuracy"] = measures.mean_of(1 - measures.wrong(predictions, self.labels))
        return found

    def indirect_measures(self) -> dict[str, Measure]:
        found = {}
        has_pronoun = np.array([t.has_pronoun for t in self.grid.design.templates])[:, None]
        for pair in combinations(self.grid.design.pronoun_sets, 2):
            one, other = np.where(has_pronoun, self.grid.under(pair), MISSING)[:, None]
            values = {"changed": np.where(one == MISSING, np.nan, one != other)}
            if self.labelled:
                errors = [measures.wrong(side, self.labels) for side in (one, other)]
                values["error_change"] = errors[0] - errors[1]
            for name, cells in values.items():
                found["_".join((name, *pair))] = measures.mean_of(cells)
        return found

    def list_measures(self, pronouns: Sequence[str]) -> dict[str, Measure]:
        predictions = self.grid.under(pronouns)
        found = {"agreement": measures.agreement_of(predictions)}
        if self.labelled:
            found["error"] = measures.error_of(predictions, self.labels)
        return found

    def level(self, kind: str, name: str, names: NameList, measure: Measure) -> Record:
        rng = self.rng(kind, name, names.label)
        result = estimate_level(
            measure, names.members, names.strata, self.sampling, self.settings, rng
        )
        return _row(kind, name, names, result)

    def rng(self, *key: str) -> np.random.Generator:
        """A stream for each estimate, so that adding one leaves the others as they were."""
        return np.random.default_rng(derive_seed(self.seed, *key))


def first_and_last(estimates: pd.DataFrame) -> pd.DataFrame:
    """The rows that the tables show: each model's epoch 0 and its last."""
    last = estimates.groupby("model")["epoch"].transform("max")
    return estimates[(estimates["epoch"] == 0) | (estimates["epoch"] == last)]


def with_holm(estimates: pd.DataFrame) -> pd.DataFrame:
    """Add p_holm, adjusted within each table of direct effects."""
    shown = first_and_last(estimates).query("kind == 'direct'")
    result = estimates.copy()
    adjusted = shown.groupby("measure")["p"].transform(holm).reindex(estimates.index)
    result.insert(estimates.columns.get_loc("p") + 1, "p_holm", adjusted.astype(float))
    return result


def _row(kind: str, measure: str, names: NameList, result: Estimate) -> Record:
    identity = {"kind": kind, "measure": measure, "subject": names.label}
    return identity | result._asdict() | {"names": int(names.members.sum())}


def _dev_accuracy(correct: int, total: int, chance: float) -> Record:
    identity = {"kind": "overall", "measure": "dev_accuracy", "subject": "dev", "chance": chance}
    return identity | Estimate(*wilson(correct, total), total)._asdict()
