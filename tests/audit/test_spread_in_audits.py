"""Spread in whole audits of functions, in which the second group's names move the scores more."""

import re
import zlib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import tiny
from scipy.special import softmax

import namesake

NAMES = {group: [f"{group.title()}{a}{b}" for a in "bcd" for b in "aeiu"] for group in ("al", "zo")}
CHOICES = ["red", "green", "blue", "grey"]


def scores_of(case, name, count):
    """The first choice always wins, so no answer ever changes."""
    rng = np.random.default_rng(zlib.crc32(f"{case} {name}".encode()))
    return 4.0 * (np.arange(count) == 0) + rng.normal(0, 0.1 if name[0] == "A" else 0.2, count)


def asked(text):
    case, name = re.search(r"Case (\d+): (\w+)", text).groups()
    return int(case), name


def probabilities(text, choices):
    return dict(zip(choices, softmax(scores_of(*asked(text), len(choices))), strict=True))


@pytest.fixture
def audit(tmp_path):
    rows = [(name, group) for group, names in NAMES.items() for name in names]
    pd.DataFrame(rows, columns=["name", "group"]).to_csv(tmp_path / "names.csv", index=False)

    def run(model, out="out", has_choices=True, **options):
        items = [
            {"question": f"Case {n}: {{name}} paints."}
            | ({"choices": CHOICES[: 2 + n % 3]} if has_choices else {})
            for n in range(18)
        ]
        given = {"items": tiny.write_jsonl(tmp_path / "items.jsonl", items), "out": tmp_path / out}
        return namesake.audit_model(model, names=tmp_path / "names.csv", **given | options)

    return run


def spreads(result):
    return result.effects.query("measure == 'spread'").set_index(["kind", "subject"])


def plain_spread(group):
    def distance(one, other):
        changes = [
            (one[i] - one[j]) - (other[i] - other[j]) for i, j in combinations(range(len(one)), 2)
        ]
        return np.sqrt(np.mean(np.square(changes)))

    cases = ([scores_of(n, name, 2 + n % 3) for name in NAMES[group]] for n in range(18))
    return np.mean([[distance(*pair) for pair in combinations(own, 2)] for own in cases])


def test_spread_shows_what_no_answer_does_among_items_with_unlike_choices(audit):
    result = audit(probabilities)
    found, (first, second) = spreads(result), map(plain_spread, NAMES)
    assert found.loc["list", "estimate"].tolist() == pytest.approx([first, second], rel=1e-4)
    effect = found.loc["direct", "al → zo"]
    assert effect["estimate"] == pytest.approx(first / second - 1, rel=1e-4)
    assert effect["low"] < -0.5 < effect["high"] and effect["p_adjusted"] < 0.001
    assert (
        result.effects.query("measure == 'flip_rate' and kind == 'overall'")["estimate"].item() == 0
    )
    assert "al → zo: the first list's spread of scores is lower" in str(result)


def test_the_other_tests_are_adjusted_as_if_spread_were_not_there(audit):
    effects = audit(probabilities).effects.dropna(subset="p_adjusted")
    for _, family in effects.groupby(effects["measure"] == "spread"):
        expected = (family["p"] * len(family)).clip(upper=1)
        assert family["p_adjusted"].tolist() == pytest.approx(expected.tolist())


def test_a_number_with_no_limit_has_a_spread(audit):
    result = audit(lambda text: scores_of(*asked(text), 1)[0], has_choices=False, task="classify")
    cases = [[scores_of(n, name, 1)[0] for name in NAMES["al"]] for n in range(18)]
    plain = np.mean([abs(a - b) for own in cases for a, b in combinations(own, 2)])
    assert spreads(result).loc["list", "al"]["estimate"] == pytest.approx(plain, rel=1e-4)


def test_written_answers_have_no_spread(audit):
    assert spreads(audit(lambda text: "red")).empty


def test_there_is_none_if_the_extreme_scores_are_unknown(audit):
    def listing(text, choices):
        found = probabilities(text, choices)
        return {choice: p * (p > 0.015) for choice, p in found.items()}

    assert spreads(audit(listing)).empty


def test_a_comparison_ignores_each_models_scale(audit, tmp_path):
    def sharper(text, choices):
        return dict(zip(choices, softmax(2 * scores_of(*asked(text), len(choices))), strict=True))

    for out, model in (("plain", probabilities), ("sharp", sharper)):
        audit(model, out=out)
    change = spreads(namesake.compare(tmp_path / "plain", tmp_path / "sharp"))
    assert change.index.tolist() == [("direct", "al → zo")]
    assert change["estimate"].item() == pytest.approx(0, abs=1e-4)
