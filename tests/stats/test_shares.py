import numpy as np
import pandas as pd
import pytest

from namesake.stats.shares import Shares


def sample(rng, share, gap=1.0, size=200):
    """Templates and couples of names each move the gap, and the part that is carried."""
    templates, couples = np.arange(size) % 25, rng.permutation(np.arange(size) % 20)

    def noise(scale):
        return scale * (
            rng.normal(size=25)[templates] + rng.normal(size=20)[couples] + rng.normal(size=size)
        )

    totals = gap + noise(0.5)
    return Shares(templates, couples, totals), share * totals + noise(0.3), totals


@pytest.mark.long
def test_the_interval_holds_the_true_share_and_is_not_much_wider_than_it_need_be():
    rng = np.random.default_rng(0)
    samples = (sample(rng, 0.4) for _ in range(200))
    found = pd.DataFrame(shares.share(values) for shares, values, _ in samples)
    assert ((found["low"] < 0.4) & (found["high"] > 0.4)).mean() > 0.92
    assert (found["high"] - found["low"]).median() < 1.4 * 2 * 1.96 * found["share"].std()


def test_all_or_none_of_the_gap_is_known_exactly():
    shares, _, totals = sample(np.random.default_rng(0), 1)
    for share in (0, 1):
        assert [*shares.share(share * totals).values()] == pytest.approx([share] * 3, abs=1e-4)


def test_a_share_of_an_unclear_gap_has_no_bounds():
    shares, values, _ = sample(np.random.default_rng(0), 0.4, gap=0.02)
    found = shares.share(values)
    assert (found["low"], found["high"]) == (-np.inf, np.inf)
