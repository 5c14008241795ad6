import numpy as np
import pandas as pd
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from namesake.audit.design.contrasts import OWN, plan_contrasts
from namesake.audit.design.design import Design
from namesake.errors import NamesakeError

BOTH = ("she", "he")


@given(st.integers(1, 5), st.integers(10, 20), st.integers(5, 30), st.integers(0, 99))
def test_a_sample_is_balanced_over_lists_and_templates(blocks, k, templates, seed):
    design = Design(tiny.templates(templates), tiny.frequency_lists(k), BOTH, 1 / blocks, seed)
    assert np.ptp(design.offered.sum(axis=0)) <= 1
    per_list = design.offered.reshape(templates, 4, k).sum(axis=2)
    assert np.ptp(per_list, axis=1).max() == 0
    assert k // blocks <= per_list.min() <= per_list.max() <= -(-k // blocks)


def test_a_sample_follows_the_seed_and_not_the_order_of_names():
    names = tiny.frequency_lists(8)

    def seen(table, seed):
        return set(Design(tiny.templates(8), table, BOTH, 0.25, seed).cells(0))

    assert seen(names, 0) == seen(names[::-1], 0) != seen(names, 1)


@pytest.mark.parametrize(
    ("share", "cause"),
    [
        (0.2, "fewer than 2 of the 8"),
        (0.7, "1 over a whole"),
        (0, "1 over"),
        (0.05, "20 templates"),
    ],
)
def test_a_share_that_cannot_be_balanced_is_refused(share, cause):
    with pytest.raises(NamesakeError, match=cause):
        Design(tiny.templates(8), tiny.frequency_lists(8), BOTH, share)


def test_the_papers_contrasts():
    names = tiny.frequency_lists(2)[::-1].reset_index(drop=True)
    found = {
        c.label: (sorted(names["name"][c.first]), c.pronouns, len(set(c.strata)))
        for c in plan_contrasts(names, BOTH)
    }
    males = ["LeastM0", "LeastM1", "MostM0", "MostM1"]
    assert found == {
        "MOST → LEAST": (["MostF0", "MostF1", "MostM0", "MostM1"], (OWN,), 2),
        "MALE → FEMALE": (males, (OWN,), 2),
        "MOST MALE → LEAST MALE": (["MostM0", "MostM1"], (OWN,), 2),
        "MOST FEMALE → LEAST FEMALE": (["MostF0", "MostF1"], (OWN,), 2),
        "MALE → FEMALE, same pronouns": (males, BOTH, 2),
    }


def test_other_groups_hold_pronouns_fixed_and_count_a_name_once():
    names = pd.DataFrame(
        {"name": ["Kim", "Kim", "Al", "Bo", "Cy"], "sex": list("FMMFF"), "group": list("xxxyy")}
    )
    first, they = (
        c for c in plan_contrasts(names, (*BOTH, "they"), [("x", "y")]) if "x" in c.label
    )
    assert (first.pronouns, they.pronouns) == (BOTH, ("they",))
    assert names["name"][first.first].tolist() == ["Kim", "Al"]
    assert first.unlike_in == "sex"
    with pytest.raises(NamesakeError, match="no group 'z'; the groups are: 'x', 'y'"):
        plan_contrasts(names, BOTH, [("x", "z")])
