import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from namesake.errors import InputError, NamesakeError
from namesake.patching.pairs.texts import TextPair
from namesake.patching.sums import Sums, read_means
from namesake.studies.mediation.totals import example_table, summarise


def examples(gaps, keep="all", groups=None, convention="relative", chances=None):
    ids = list(map(str, range(len(gaps))))
    pairs = [TextPair(i, *"abcd", group=str(groups[int(i)]) if groups else "") for i in ids]
    responses = [
        {"id": i, "log_y_original": 2.0, "log_y_changed": 2 + gap, "p_numerator_original": 0.5}
        | {"p_denominator_original": chances[int(i)] if chances else 0.5}
        for i, gap in zip(ids, gaps, strict=True)
        if gap is not None
    ]
    return example_table(pairs, responses, convention, keep)


def test_selection_by_effect_leaves_the_test_all_pairs():
    gaps = np.log1p([-0.5, 0, 1, 2, 3, 4, 5])
    summary = summarise(examples(gaps, "positive-effects"), 0)
    assert (summary["examples_kept"], summary["examples_tested"]) == (3, 7)
    assert summary["total_effect"] == pytest.approx(4)
    assert summary["p"] == pytest.approx(stats.ttest_1samp(gaps, 0).pvalue)


def test_every_dropped_pair_has_its_reason():
    table = examples([None, 1, 1], "likely-pronouns", chances=[1, 0.01, 0.02])
    assert list(table["dropped"]) == ["word of several tokens", "an unlikely pronoun", ""]
    assert summarise(table, 0)["p"] is None
    with pytest.raises(NamesakeError, match=r"none of the 2 pairs .* an unlikely pronoun: 1"):
        summarise(table[:2], 0)


def test_copies_within_a_group_add_no_evidence():
    gaps = np.random.default_rng(0).normal(0.2, 1, 30)
    alone = summarise(examples(gaps, convention="log-odds"), 0)
    groups = np.repeat(range(30), 10).tolist()
    copied = summarise(examples(gaps.repeat(10), groups=groups, convention="log-odds"), 0)
    assert copied["p"] == pytest.approx(alone["p"]) and copied["p_t_test"] < alone["p"] / 3
    width = np.diff(stats.ttest_1samp(gaps, 0).confidence_interval())[0]
    assert copied["high"] - copied["low"] == pytest.approx(width, rel=0.15)


def test_shards_add_up_and_a_missing_one_is_noticed(tmp_path):
    effects, paths = np.random.default_rng(0).normal(size=(7, 2, 3)), []
    for name, rows in (("a", range(5)), ("empty", []), ("b", range(5, 7))):
        sums = Sums(pd.DataFrame({"head": [0, 1, 2]}))
        for row in rows:
            sums.add(str(row), *effects[row])
        paths.append(tmp_path / name)
        sums.save(paths[-1])
    expected = [*effects.mean(axis=0), effects[:, 0].std(axis=0, ddof=1)]
    np.testing.assert_allclose(read_means(paths, 7).to_numpy().T[1:], expected)
    for wrong in (paths[:1], [*paths, paths[2]]):
        with pytest.raises(InputError, match="each of the 7 examples once"):
            read_means(wrong, 7)


def test_version_1_of_a_stored_sweep_opens(tmp_path):
    stored = {"format": "namesake-sweep", "version": 1, "examples": ["a", "b"]}
    stored |= {
        "labels": {"columns": ["k"], "data": [[4]]},
        "sums": {"indirect": [6], "squares": [18]},
    }
    (tmp_path / "part_0.json").write_text(json.dumps(stored))
    means = read_means([tmp_path / "part_0.json"], 2)
    np.testing.assert_equal(means.to_numpy(), [[4, 3, np.nan, 0]])
