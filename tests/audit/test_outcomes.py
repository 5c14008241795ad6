"""An audit's outcomes are rows, which the estimator of recorded tables reads as they are."""

import hiring
import pytest

from namesake.audit.estimates.estimator import Estimator
from namesake.audit.estimates.rows import RowEstimator
from namesake.audit.outcomes import read_outcomes
from namesake.audit.store.finished import open_audit


def test_the_rows_and_the_grid_give_the_same_rates_and_intervals(tmp_path, monkeypatch):
    model = hiring.Recruiter(hiring.against("Black", 0.4), noise=0.5)
    # With one sex there are no strata, which only the grid's estimator knows of.
    options = {"favourable": "Yes", "where": {"sex": "F"}, "pronouns": ["she"]}
    audit = open_audit(hiring.audit(tmp_path, monkeypatch, model, **options).out, None, None)
    design, outcomes = audit.design, read_outcomes(audit.design, [audit.scores_file])
    assert len(outcomes.rows) == 100 * 20

    race = outcomes.rows["name"].map(design.names["group"])
    (from_rows,) = RowEstimator(outcomes.rows, design.sharing, True).pooled({"race": race})
    (from_grid,) = Estimator(outcomes.as_grid()).groups(design.groupings)
    assert list(from_rows.names) == list(from_grid.names) == ["white", "black"]
    assert from_rows.rates.means == pytest.approx(from_grid.rates.means)
    assert from_rows.rates.gap().interval() == pytest.approx(from_grid.rates.gap().interval())
    assert from_rows.rates.gap().interval()[0] > 0
