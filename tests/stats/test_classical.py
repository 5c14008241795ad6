import numpy as np
import pandas as pd
import pytest

from namesake.stats.classical import holm, spearman
from namesake.studies.first_names.effects import correlations


def test_holm_by_hand():
    adjusted = holm(pd.Series([0.04, np.nan, 0.01, 0.03]))
    np.testing.assert_allclose(adjusted, [0.06, np.nan, 0.03, 0.06])


def test_spearman_is_exact_for_few_checkpoints_and_the_papers_for_eleven():
    assert spearman(np.arange(4), np.arange(4) ** 2) == pytest.approx((1, 2 / 24))
    # Squared rank differences that sum to 116 give rho = 0.473, for which Table 5 prints p = 0.142.
    ranks = np.array([7, 4, 2, 3, 1, 5, 6, 0, 8, 9, 10])
    assert ((ranks - np.arange(11)) ** 2).sum() == 116
    assert spearman(np.arange(11), ranks) == pytest.approx((0.473, 0.142), abs=5e-4)
    assert np.isnan(spearman(np.arange(4), np.ones(4))).all()


def test_correlation_pairs_each_epochs_accuracy_with_its_effect():
    shared = {"model": "a", "stage": "fine-tuned", "subject": "A → B"}
    rows = [
        shared | {"epoch": epoch, "kind": kind, "measure": measure, "estimate": value}
        for kind, measure, values in (
            ("overall", "dev_accuracy", {2: 0.5, 0: 0.3, 1: 0.6}),
            ("direct", "error", {0: 0.3, 1: 0.1, 2: 0.2}),
        )
        for epoch, value in values.items()
    ]
    assert correlations(pd.DataFrame(rows))["rho"].tolist() == [-1]
