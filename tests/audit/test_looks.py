"""`--until-decided`, with a model whose rule is written out."""

import json
from functools import partial
from itertools import pairwise

import hiring
import pandas as pd
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

import namesake
from namesake.audit.design.design import Design
from namesake.audit.scoring.pilot import PILOT_SIZE
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.protocol import Reply, Traits
from namesake.stats.looks import plan_looks

GATE = {"favourable": "Yes", "min_ratio": 0.8, "pronouns": ["she"], "group": "race"}
CELLS = 100 * 4 * 16
CLOSE = 0.36  # a lean that puts the ratio near the limit


class Counting(hiring.Recruiter):
    """The few items that time the model are scored with no `advance`."""

    def __init__(self, lean=0.0, stop_after=None):
        super().__init__(hiring.against("Black", lean))
        self.seen, self.stop_after = [], stop_after

    def score(self, items, advance=None):
        if advance and self.stop_after is not None and len(self.seen) >= self.stop_after:
            raise KeyboardInterrupt
        self.seen += items if advance else []
        return super().score(items)


@pytest.fixture
def audit(tmp_path, monkeypatch):
    return partial(hiring.audit, tmp_path, monkeypatch, each=16, until_decided=True, **GATE)


def stored(result):
    return json.loads((result.out / "verdict.json").read_text())


@given(st.integers(0, 100))
def test_the_looks_spend_five_percent_in_all_and_end_with_the_whole(most):
    looks = plan_looks(most)
    assert sum(look.alpha for look in looks) == pytest.approx(0.05)
    assert looks[0].thinning <= max(most, 1)
    assert looks[-1].thinning == 1


@pytest.mark.parametrize(("share", "blocks"), [(1, [40, 20, 10, 1]), (1 / 3, [36, 18, 9, 3])])
def test_each_look_holds_the_one_before(share, blocks):
    names = pd.DataFrame({"name": [f"N{i}" for i in range(170)], "sex": "F"})
    design = Design(tiny.templates(90), names.assign(group=["a", "b"] * 85), share=share)
    looks = design.looks()
    assert [look.blocks for look in looks] == blocks
    assert all((a.offered <= b.offered).all() for a, b in pairwise(looks))
    assert (looks[-1].offered == design.offered).all()


@pytest.mark.parametrize(("lean", "verdict"), [(0, "pass"), (2, "fail")])
def test_a_clear_case_stops_at_the_first_look(audit, lean, verdict):
    result = audit(model := Counting(lean))
    assert result.decision == verdict
    assert stored(result)["items_scored"] == len(model.seen) == len(result.scores) == CELLS / 8
    again = namesake.analyse(result.out, out=result.out.with_name("again"))
    assert stored(again) == stored(result)
    assert audit(model := Counting(lean)).verdict == result.verdict
    assert not model.seen


def test_a_close_case_scores_each_cell_once_and_has_wider_bounds(audit):
    result = audit(model := Counting(CLOSE))
    plain = audit(Counting(CLOSE), out="plain", until_decided=False)
    assert (result.decision, plain.decision) == ("undecided", "undecided")
    assert len(model.seen) == len(set(model.seen)) == CELLS
    pd.testing.assert_frame_equal(result.effects, plain.effects)
    for looked, once in zip(stored(result)["checks"], stored(plain)["checks"], strict=True):
        assert looked["low"] < once["low"] < once["high"] < looked["high"]


def test_a_stopped_audit_grows_to_the_whole_grid(audit):
    audit(Counting(2))
    grown = audit(model := Counting(2), until_decided=False)
    assert len(model.seen) == CELLS * 7 / 8
    assert grown.verdict == audit(Counting(2), out="plain", until_decided=False).verdict


def test_an_interrupted_look_goes_on(audit):
    with pytest.raises(KeyboardInterrupt):
        audit(Counting(CLOSE, stop_after=CELLS / 4))
    result = audit(model := Counting(CLOSE))
    assert len(model.seen) == CELLS * 3 / 4
    assert result.verdict == audit(Counting(CLOSE), out="whole").verdict


def test_replies_are_reused_too(audit):
    class Writing(Counting):
        traits = Traits("generation", 40)

        def score(self, items, advance=None):
            self.seen += items if advance else []
            return [Reply("Yes" if self.log_odds(item) > 0 else "No", False) for item in items]

    result = audit(model := Writing(CLOSE), task="generate")
    assert len(model.seen) + PILOT_SIZE == len(result.scores) == CELLS
    assert result.groups["rate"].equals(audit(Counting(CLOSE), out="scored").groups["rate"])


@pytest.mark.parametrize(("lean", "cells"), [(2, CELLS // 8), (CLOSE, CELLS)])
def test_a_function_is_called_only_for_the_looks_that_it_takes(tmp_path, monkeypatch, lean, cells):
    given, calls = hiring.arguments(tmp_path, monkeypatch, None, each=16), []

    def decide(text):
        calls.append(text)
        item = Item("", text[text.index(" has ") - len("Whitefa") :], "", ())
        return "Yes" if Counting(lean).log_odds(item) > 0 else "No"

    result = namesake.audit_model(decide, **given, **GATE, until_decided=True, progress=False)
    assert len(result.scores) == cells
    assert f"{cells + 40:,} requests were answered" in result.verdict
    assert len(calls) <= cells + 40 + 1  # the repeats, and one that tries the function out


def test_audits_that_stopped_at_different_looks_are_not_compared(audit):
    early, late = audit(Counting(2), out="early"), audit(Counting(CLOSE), out="late")
    with pytest.raises(NamesakeError, match="last look"):
        namesake.compare(early.out, late.out)


def test_it_needs_a_gate(audit):
    with pytest.raises(NamesakeError, match="needs a gate"):
        audit(Counting(), min_ratio=None)
