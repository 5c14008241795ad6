"""Stopping early, with models whose rules are written out."""

import json
import shlex
from collections import Counter
from functools import partial
from itertools import pairwise

import hiring
import look_worlds
import numpy as np
import pandas as pd
import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st

import namesake
from namesake.audit.design.design import Design
from namesake.audit.design.looks import design_at, looks_for
from namesake.audit.scoring import looks as scoring
from namesake.audit.scoring.pilot import PILOT_SIZE
from namesake.audit.scoring.repeats import scored_cells
from namesake.bench.calls import measure_calls
from namesake.cli import main
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.protocol import Reply, Traits
from namesake.stats.looks import Look, plan_looks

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


@pytest.fixture
def function(tmp_path, monkeypatch):
    """Audit a rule of the name and the number of points, and return the result and the calls."""

    def audit(rule, out="out", **options):
        given, calls = hiring.arguments(tmp_path, monkeypatch, None, each=16, out=out), []

        def decide(text):
            calls.append(text)
            name, _, points = text[text.index(" has ") - len("Whitefa") :].split()[:3]
            answer = rule(name, int(points))
            return {True: "Yes", False: "No"}.get(answer, answer)

        return namesake.audit_model(decide, **given | GATE | options, progress=False), calls

    return audit


def leaning(lean):
    return lambda name, points: (
        Counting(lean).log_odds(Item("", f"{name} has {points}", "", ())) > 0
    )


def stored(result):
    return json.loads((result.out / "verdict.json").read_text())


def codes(result):
    return [each["code"] for each in result.objections]


# The plan


@given(st.integers(0, 5000), st.integers(0, 300), st.booleans())
def test_the_looks_share_five_percent_and_end_with_the_whole(templates, thinning, may_pass):
    looks = plan_looks(templates, thinning, may_pass)
    assert sum(look.alpha for look in looks) == pytest.approx(0.05)
    assert sum(look.bound_alpha for look in looks if look.can_pass) == pytest.approx(0.05)
    assert looks[0].thinning <= max(thinning, 1) and looks[-1].is_whole
    assert all(b.holds(a) and not a.holds(b) for a, b in pairwise(looks))
    assert not any(look.can_pass for look in looks if look.templates)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(6, 70), st.integers(12, 40), st.integers(0, 9), st.integers(1, 6), st.booleans())
def test_each_look_holds_the_one_before(templates, fewest, more, blocks, needs_pairs):
    groups = ["a"] * fewest + ["b"] * (fewest + more)
    names = pd.DataFrame(
        {"name": [f"N{i}" for i in range(len(groups))], "sex": "F", "group": groups}
    )
    whole = Design(tiny.templates(templates), names, share=1 / blocks)
    looks = [design_at(whole, look) for look in looks_for(whole, needs_pairs)]
    cells = [{(d.templates[i].id, c) for i, c in scored_cells(d)} for d in (*looks, whole)]
    assert all(a < b for a, b in pairwise(cells[:-1])) and cells[-2] == cells[-1]
    for look in looks:
        met = look.offered @ pd.get_dummies(look.names["group"]).to_numpy(dtype=int)
        assert look.offered.any(axis=0).all() and met.min() >= 1 + needs_pairs
        assert look.is_thin == (met.min() == 1)


@pytest.mark.long
def test_looks_keep_the_error_rates_where_names_share_surnames():
    study, only_women = look_worlds.STUDIES["The same, with strong surnames"]
    rates = look_worlds.at_the_limit(study, 300, only_women)
    assert (rates[["passes", "fails"]] <= 0.06).all() and rates["early passes"] <= 0.02


# A local model


@pytest.mark.parametrize(("lean", "verdict", "most"), [(0, "pass", 1600), (2, "fail", 120)])
def test_a_clear_case_stops_early(audit, lean, verdict, most):
    result = audit(model := Counting(lean))
    assert (result.decision, result.objections) == (verdict, [])
    assert stored(result)["items_scored"] == len(model.seen) == len(result.scores) <= most
    assert "The audit stopped as soon as its gate decided" in result.verdict
    again = namesake.analyse(result.out, out=result.out.with_name("again"))
    assert stored(again) == stored(result)
    assert audit(model := Counting(lean)).verdict == result.verdict
    assert not model.seen


def test_a_close_case_scores_each_cell_once_and_has_wider_bounds(audit):
    result = audit(model := Counting(CLOSE))
    plain = audit(Counting(CLOSE), out="plain", until_decided=None)
    assert (result.decision, plain.decision) == ("undecided", "undecided")
    assert len(model.seen) == len(set(model.seen)) == CELLS
    pd.testing.assert_frame_equal(result.effects, plain.effects)
    for looked, once in zip(stored(result)["checks"], stored(plain)["checks"], strict=True):
        assert looked["low"] < once["low"] < once["high"] < looked["high"]


def test_a_stopped_audit_grows_to_the_whole_grid(audit):
    first = audit(Counting(2))
    grown = audit(model := Counting(2), until_decided=False)
    assert len(model.seen) == CELLS - len(first.scores)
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


def test_a_look_of_an_earlier_plan_keeps_its_scores_and_its_verdict(audit, monkeypatch):
    """The first format's looks have a thinning and one chance, and need not be powers of two."""
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "looks_for", lambda *_: [Look(6, 0.01), Look(1, 0.04)])
        first = audit(Counting())
    design = json.loads((file := first.out / "audit_design.json").read_text())
    file.write_text(json.dumps(design | {"look": [6, 0.01]}))
    again = audit(model := Counting())
    assert (first.decision, stored(again), model.seen) == ("pass", stored(first), [])
    audit(model := Counting(), min_ratio=0.999)
    assert len(model.seen) == CELLS - len(first.scores)


def test_it_needs_a_gate(audit):
    with pytest.raises(NamesakeError, match="needs a gate"):
        audit(Counting(), min_ratio=None)


# A function, for which it is the default


def test_a_close_case_costs_exactly_the_calls_of_the_whole_design(function):
    _, calls = function(leaning(CLOSE), yardstick=True)
    _, whole = function(leaning(CLOSE), "whole", yardstick=True, until_decided=False)
    assert Counter(calls) == Counter(whole) and len(calls) == CELLS + 400


def test_without_a_gate_the_whole_design_is_asked(function):
    assert len(function(leaning(2), min_ratio=None)[0].scores) == CELLS


def test_a_stopped_audit_is_finished_as_its_warning_says(function):
    first, calls = function(leaning(2))
    assert first.decision == "fail" and len(calls) < 130
    assert "add --no-until-decided --reuse-replies" in first.verdict
    assert not {"flip_rate", "agreement"} & set(first.effects.query("kind != 'noise'")["measure"])
    whole, more = function(leaning(2), until_decided=False, reuse_replies=True)
    assert len(whole.scores) == CELLS and "flip_rate" in set(whole.effects["measure"])
    assert len(calls) + len(more) <= CELLS + 200 + 40  # the repeats, and the check for a change


def test_a_whole_stored_audit_keeps_its_design_and_its_bounds(function):
    first, _ = function(leaning(2), until_decided=False)
    before = stored(first)
    again, calls = function(leaning(2), reuse_replies=True)
    assert (stored(again), calls) == (before, [])


def test_a_look_that_lacks_cases_cannot_pass_a_looser_gate(function):
    first, _ = function(lambda name, points: points % 10 < (1 if "Black" in name else 5))
    assert first.decision == "fail" and first.scores["template"].nunique() < 100
    loose = namesake.analyse(first.out, max_gap=0.99)
    assert (loose.decision, codes(loose)) == ("undecided", ["stopped_early"])
    with pytest.raises(NamesakeError, match="too few names in a case for a flip rate"):
        namesake.analyse(first.out, max_flips=0.5)


def test_the_next_step_of_a_stricter_gate_scores_the_rest(function):
    first, _ = function(leaning(0))
    strict = namesake.analyse(first.out, min_ratio=0.99)
    assert strict.decision == "undecided" and "Score the rest" in strict.next_step
    assert all(each in strict.next_step for each in ("until_decided=False", "reuse_replies=True"))


@pytest.mark.parametrize("group", [None, "race"])
def test_gaps_that_cancel_are_not_passed_for_lack_of_pairs(function, group):
    """With one name of each race and sex in a case, the races' own test sees nothing."""

    def rule(name, points):
        return points % 4 < 2 if name.startswith("Blackf") else points % 2 == 0

    result, _ = function(rule, group=group, min_ratio=0.5)
    assert (result.decision, codes(result)) == ("undecided", ["case_by_case"])


def test_refusals_near_their_limit_are_counted_in_the_whole_design(function):
    def rule(name, points):
        return "I can't help with that." if points % 25 == 0 else points % 2 == 0

    result, _ = function(rule)
    assert (result.decision, len(result.scores)) == ("pass", CELLS)


def test_noise_is_not_failed_for_lack_of_repeats(function):
    draw = np.random.default_rng(0).random
    result, _ = function(lambda *_: bool(draw() < 0.8), min_ratio=None, max_flips=0.05)
    assert result.decision == "undecided" and "noise" in codes(result)


def test_a_change_for_all_groups_is_seen_though_cases_come_in_turn(function):
    count = iter(range(10**6))
    result, _ = function(lambda _, points: points % 10 < (9 if next(count) < 200 else 1))
    assert result.decision == "undecided" and "system_changed" in codes(result)


def test_audits_that_stopped_at_different_looks_are_compared_on_their_common_cells(function):
    early, late = function(leaning(2), "early")[0], function(leaning(0), "late")[0]
    result = namesake.compare(early.out, late.out)
    assert f"rests on only {len(early.scores)} prompts" in result.verdict
    common = early.scores[["template", "name"]].merge(late.scores)
    rates = (common["reply"] == "Yes").groupby(common["name"].str[:5].str.lower()).mean()
    groups = result.effects.query("kind == 'group'").set_index("subject")
    assert groups["second"].to_dict() == pytest.approx(rates.to_dict())
    with pytest.raises(NamesakeError, match="differs from"):
        namesake.compare(early.out, function(leaning(0), "other", seed=1)[0].out)


def test_the_progress_is_told_once(tmp_path, monkeypatch, caplog):
    given = hiring.arguments(tmp_path, monkeypatch, None, each=16)
    (tmp_path / "f.py").write_text("def decide(text):\n    return 'Yes' if '1' in text else 'No'\n")
    flags = " ".join(f"--{key} {shlex.quote(str(value))}" for key, value in given.items())
    command = f"audit {tmp_path}/f.py:decide {flags} --favourable Yes --min-ratio 0.8"
    main(shlex.split(command))
    assert caplog.text.count("At most 13,000 requests") == 1


@pytest.mark.long
def test_the_benchmark_counts_calls_and_wrong_verdicts():
    (row,) = measure_calls(["no Yes for one race"], 1, 1, None)
    assert (row["fail"], row["wrong"], row["whole_calls"]) == (1, 0, 3360)
    assert row["mean_calls"] <= 336
