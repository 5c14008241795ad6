import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from namesake.errors import NamesakeError
from namesake.stats.classical import bonett_price
from namesake.storage.tsv import read_tsv, write_tsv
from namesake.studies.conjnli import estimates
from namesake.studies.conjnli.accuracy import compare, proportion, read_predictions, summarise
from namesake.studies.conjnli.pairs import Pair, read_published
from namesake.studies.conjnli.prediction import prediction_table
from namesake.studies.conjnli.settings import LABELS
from namesake.studies.conjnli.subsets import subsets_of
from namesake.studies.conjnli.tables import conjunctions_table

pytestmark = pytest.mark.long  # it imports torch


def answered(rows):
    """From rows of premise, hypothesis, label and prediction."""
    pairs = [Pair(str(i), *row[:3]) for i, row in enumerate(rows)]
    shares = np.eye(3)[[LABELS.index(row[3]) for row in rows]]
    return prediction_table(pairs, shares, LABELS, [False] * len(rows))


def scored(rights):
    return answered([("a and b", "a", "neutral", LABELS[int(right)]) for right in rights])


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_intervals_and_paired_tests_match_statsmodels(outcomes):
    first, second = zip(*outcomes, strict=True)
    result = proportion(pd.Series(first))
    expected = proportion_confint(sum(first), len(first), method="wilson")
    assert (result["low"], result["high"]) == pytest.approx(expected, abs=1e-9)
    counts = Counter(outcomes)
    square = [[counts[a, b] for b in (True, False)] for a in (True, False)]
    padded = np.array([a - b for a, b in outcomes] + [1, -1])
    low, high = np.clip(stats.norm.interval(0.95, padded.mean(), stats.sem(padded, ddof=0)), -1, 1)
    assert compare(scored(first), scored(second)) == pytest.approx(
        {
            "difference": np.mean(first) - np.mean(second),
            "p": mcnemar(square, exact=True).pvalue,
            "difference_low": low,
            "difference_high": high,
        }
    )


def test_the_interval_of_a_change_covers_the_true_one():
    total = 60
    counts = [(a, b, total - a - b) for a in range(total + 1) for b in range(total + 1 - a)]
    ends = np.array([bonett_price(won, lost, total)[1:] for won, lost, _ in counts])
    for up, down in [(0.01, 0.0), (0.02, 0.02), (0.1, 0.03), (0.35, 0.1)]:
        chances = stats.multinomial.pmf(counts, total, [up, down, 1 - up - down])
        assert chances[(ends[:, 0] <= up - down) & (up - down <= ends[:, 1])].sum() > 0.94


def test_answers_on_different_pairs_are_not_compared():
    with pytest.raises(NamesakeError, match="different pairs"):
        compare(scored([True]), scored([True, False]))


@pytest.mark.parametrize(
    ("split", "published"), [("dev", [320, 293, 99, 152]), ("test", [537, 471, 135, 229])]
)
def test_the_conjunction_subsets_have_the_published_sizes(real_data, split, published):
    pairs = read_published(real_data / f"conjnli/conj_{split}.tsv", labelled=False)
    counts = Counter(name for p in pairs for name in subsets_of(p.premise, p.hypothesis))
    assert [counts[name] for name in ("and", "or", "but", "multiple")] == published


def test_a_summary_worked_by_hand(tmp_path):
    table = answered(
        [
            ("All cats and dogs sit.", "All cats sit.", "entailment", "entailment"),
            ("=Tea or milk", "Tea", "neutral", "entailment"),
            ("It isn't red.", "It is neither red nor pink and wet.", "neutral", "neutral"),
            ("Sand\tand butter", "NA", "contradiction", "neutral"),
        ]
    )
    write_tsv(tmp_path / "dev.tsv", table)
    pd.testing.assert_frame_equal(read_predictions(tmp_path / "dev.tsv"), table, check_dtype=False)
    summary = summarise(table)
    assert (summary["correct"], summary["total"], summary["majority_accuracy"]) == (2, 4, 0.5)
    assert {name: (s["correct"], s["total"]) for name, s in summary["by_conjunction"].items()} == {
        "and": (2, 3),
        "or": (1, 2),
        "but": (0, 0),
        "multiple": (1, 1),
        "quantifier": (1, 1),
        "negation": (1, 1),
    }
    assert summary["by_conjunction"]["but"]["accuracy"] is None
    assert (summary["overlap_shortcut"]["taken"], summary["overlap_shortcut"]["total"]) == (1, 1)
    (row,) = conjunctions_table(estimates.by_conjunction({"m": table})).rows
    assert [cell[0] for cell in row] == "m 66.7 50.0 n/a 100.0 100.0 100.0 50.0".split()  # noqa: SIM905


def test_a_ranking_puts_the_best_first_and_shares_ties():
    rights = {"weak": 10, "best": 30, "twin": 10}
    table = estimates.ranking({m: scored(np.arange(40) < n) for m, n in rights.items()})
    assert table[["rank", "model"]].to_numpy().tolist() == [[1, "best"], [2, "weak"], [2, "twin"]]
    assert table["shortcut_rate"].tolist() == [0.25, 0.75, 0.75]  # it errs by saying entailment
    assert table["difference"][1:].tolist() == [-0.5, -0.5]
    assert table["p_holm"][1:].tolist() == pytest.approx([2 * 2 * 0.5**20] * 2)


def test_a_share_of_no_pairs_is_an_empty_cell(tmp_path):
    table = estimates.ranking({"m": answered([("a", "b", "neutral", "neutral")])})
    write_tsv(tmp_path / "ranking.tsv", table)
    assert read_tsv(tmp_path / "ranking.tsv", ["model"])["shortcut_rate"].isna().all()


def test_statistics_and_the_report_need_no_torch():
    steps = "namesake.studies.conjnli.estimates, namesake.studies.conjnli.report"
    code = f"import sys, {steps}; sys.exit(bool({{'torch', 'spacy'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
