"""The conditions under which a second model or prompt has kept the quality of the first."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from namesake.audit.comparing.condition import Condition
from namesake.audit.comparing.pairing import Paired
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.tasks.answers import shared_choices
from namesake.reporting.numbers import POINTS
from namesake.stats import retention
from namesake.stats.clusters import case_means
from namesake.stats.flags import moments
from namesake.stats.measures import MISSING, Measure, chosen

_MOST_CHANGE = 0.05  # by which accuracy may fall, and the flip rate may rise


def quality_conditions(paired: Paired, min_kept: float) -> Iterator[Condition]:
    designs = [grid.design for grid in paired.grids]
    has_answers = all(design.has_answers for design in designs)
    if has_answers:
        meaning = (
            "It is 100% if each case keeps the answer that most names got, and 0% if giving every "
            "case one answer would keep as many."
        )
        title = "The share of answers kept"
        yield Condition("answers", title, meaning, _answers_kept(paired), min_kept)
    else:
        meaning = f"How much of the variance in the cases' mean {designs[0].scale} is reproduced."
        title = "The share of the numbers kept"
        yield Condition("numbers", title, meaning, _numbers_kept(paired), min_kept)
    if designs[0].scale and paired.shares_numbers:
        yield order_kept(paired, min_kept)
    yield from _merits(paired, min_kept)
    if has_answers:
        yield from _levels(paired)


def order_kept(paired: Paired, limit: float) -> Condition:
    numbers = (_over_names(grid.numbers_under(grid.design.pronoun_sets)) for grid in paired.grids)
    before, after, cases = _by_template(*numbers, _cases(paired))
    bounds = retention.rank_correlation(before, after, len(set(cases)))
    meaning = "It is 1 if the cases, each averaged over names, stand in the same order as before."
    return Condition("order", "The rank correlation over cases", meaning, bounds, limit, form=".3f")


def _answers_kept(paired: Paired) -> retention.Bounds:
    first, second = (grid.design for grid in paired.grids)
    answers = [grid.under(first.pronoun_sets) for grid in paired.grids]
    count = len(first.templates)
    constants = [*shared_choices(first.answers.choices).values()]
    if first.answers.choices == second.answers.choices and _favour_alike(paired):
        constants += [first.favoured.choices] if first.favoured else []
    else:  # all that two sets of choices have in common is whether an answer is favourable
        assert first.favoured and second.favoured
        answers = [
            np.where(own == MISSING, MISSING, own != favoured.choices[:, None])
            for own, favoured in zip(answers, (first.favoured, second.favoured), strict=True)
        ]
        constants = []
    places = [np.full(count, place) for place in range(max(map(np.max, answers)) + 1)]
    before, after = (
        np.column_stack([_over_names(chosen(own, each)) for each in places]) for own in answers
    )
    shares = [_over_names(chosen(answers[0], each)) for each in constants]
    fixed = np.nan_to_num(np.column_stack([before, *shares]))
    is_known = ~np.isnan(before + after).any(axis=1)
    cases = _cases(paired)[is_known]
    return retention.answers_kept(before[is_known], after[is_known], fixed[is_known], cases)


def _favour_alike(paired: Paired) -> bool:
    one, other = (grid.design.favoured for grid in paired.grids)
    return not (one and other) or np.array_equal(one.choices, other.choices)


def _numbers_kept(paired: Paired) -> retention.Bounds:
    """A case's number may move as far as its names moved it, as when one group is levelled up."""
    if not paired.shares_numbers:
        return retention.UNKNOWN
    before, after = (grid.numbers_under(grid.design.pronoun_sets) for grid in paired.grids)
    means = _over_names(before), _over_names(after)
    slack = _over_names((before - means[0][:, None]) ** 2)
    old, new, slack, cases = _by_template(*means, slack, _cases(paired))
    return retention.numbers_kept(old[:, None], new[:, None], cases, slack)


def _merits(paired: Paired, limit: float) -> Iterator[Condition]:
    designs = [grid.design for grid in paired.grids]
    design = designs[0]
    if not design.merits or not all(d.has_direction and d.task.follows_merit for d in designs):
        return
    merits = np.array([design.merits[template.id] for template in design.templates])
    sides = np.sign(merits - (merits.min() + merits.max()) / 2)
    before, after = map(_outcomes, (paired.first, paired.second))
    is_used = (sides != 0) & ~np.isnan(before + after)
    # One resume may be strong for one job and weak for another, and then counts once as each.
    units = pd.factorize(_cases(paired)[is_used] * sides[is_used] + sides[is_used] / 2)[0]
    rows = case_means(np.column_stack([before, after, sides])[is_used], units)
    is_strong = rows[:, 2] > 0
    if min(is_strong.sum(), (~is_strong).sum()) > 1:
        bounds = retention.lead_kept(rows[:, 0], rows[:, 1], is_strong, design.is_share)
        meaning = "Strong cases' lead over weak ones, as a share of what it was."
        yield Condition("merits", "The lead on merit", meaning, bounds, limit)


def _levels(paired: Paired) -> Iterator[Condition]:
    arms, names = (paired.first, paired.second), paired.first.everyone

    def change(measure_of: Callable[[Estimator], Measure]) -> retention.Bounds:
        old, new = (arm.side(measure_of(arm), names.members, names.strata) for arm in arms)
        return retention.bounds_of(paired.first.means([new.minus(old)]).level())

    if all(arm.labelled for arm in arms):
        words = "The change in accuracy", "Accuracy is the share of answers that match the label."
        accuracy = change(lambda arm: arm.overall_measures["accuracy"])
        yield Condition("accuracy", *words, accuracy, -_MOST_CHANGE, form=POINTS)
    if not paired.first.design.is_thin:  # such a look has no flip rate, and is an objection
        words = (
            "The change in the flip rate",
            "A flip is an answer that changes with the name alone.",
        )
        flips = change(lambda arm: arm.overall_measures["flip_rate"])
        yield Condition("flips", *words, flips, _MOST_CHANGE, False, POINTS)


def _outcomes(arm: Estimator) -> np.ndarray:
    """Return each template's favourable rate, or else its mean number."""
    design, pronouns = arm.design, arm.design.pronoun_sets
    if design.favoured:
        return _over_names(chosen(arm.grid.under(pronouns), design.favoured.choices))
    return _over_names(arm.grid.numbers_under(pronouns))


def _over_names(cells: np.ndarray) -> np.ndarray:
    """Average from [pronoun sets, templates, names] to [templates], skipping missing cells."""
    return moments(np.concatenate(list(cells), axis=1), axis=1).mean


def _by_template(*values: np.ndarray) -> list[np.ndarray]:
    """Keep the templates that have all of these values."""
    is_known = np.isfinite(values).all(axis=0)
    return [each[is_known] for each in values]


def _cases(paired: Paired) -> np.ndarray:
    return pd.factorize(pd.Series(paired.first.design.cases))[0]
