"""The chance of a false verdict, and how the looks at a growing sample share it."""

from typing import NamedTuple

ALPHA = 0.05
_EARLY_FAIL, _EARLY_PASS = 0.02, 0.01  # the chances that all early looks share
_FIRST_TEMPLATES, _STEP, _LAST_SHARE = 20, 2**0.5, 0.6
_SAFETY = 2  # a gap that is half as clear as it must be in the whole design keeps an audit going


class Look(NamedTuple):
    """One of several tests of a growing sample. Their chances sum to those of a single test."""

    thinning: int  # a template has 1 in so many of its cells
    alpha: float  # the chance of a false fail
    pass_alpha: float | None = None  # that of a false pass, if it is another; at 0 none is given
    templates: int | None = None  # how many it has, if not all
    # A pass must also hold if the gaps that the look shows were to last in so many times its cells.
    growth: float = 1

    @property
    def can_pass(self) -> bool:
        return self.pass_alpha != 0

    @property
    def bound_alpha(self) -> float:
        """The level of the bounds on the side of a pass."""
        return self.pass_alpha or self.alpha

    @property
    def is_whole(self) -> bool:
        return self.thinning == 1 and not self.templates

    def holds(self, other: "Look") -> bool:
        """Return whether this look has every cell of the other."""
        if self.templates and not (other.templates and other.templates <= self.templates):
            return False
        return other.thinning % self.thinning == 0


WHOLE = Look(1, ALPHA)


def plan_looks(templates: int, most_thinning: int, may_pass_early: bool = True) -> list[Look]:
    """Return looks that each hold the one before. Templates grow first, and then their names.

    Only a look that has every template can pass, since harm may lie in a few of them.
    """
    thinnings = [2**power for power in range(max(most_thinning, 1).bit_length() - 1, -1, -1)]
    counts: list[int] = []
    while (count := round(_FIRST_TEMPLATES * _STEP ** len(counts))) <= _LAST_SHARE * templates:
        counts.append(count)
    if not (early := len(counts) + len(thinnings) - 1):
        return [WHOLE]
    fail, passing = _EARLY_FAIL / early, thinnings[:-1] if may_pass_early else []
    each_pass = _EARLY_PASS / len(passing) if passing else 0
    return [
        *(Look(thinnings[0], fail, 0, count) for count in counts),
        *(Look(each, fail, each_pass, growth=_SAFETY * each) for each in thinnings[:-1]),
        Look(1, round(ALPHA - _EARLY_FAIL, 4), round(ALPHA - _EARLY_PASS * bool(passing), 4)),
    ]
