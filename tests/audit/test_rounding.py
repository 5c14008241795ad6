"""A reduced precision gives float32's answers, and says how far it moves the numbers."""

import hiring
import numpy as np
import pandas as pd
import pytest
import tiny

import namesake
from namesake.models.protocol import Abilities, Traits
from namesake.seeding import derive_seed

ERROR = 0.1  # the most by which rounding moves a score


class Rounded(hiring.Recruiter):
    can_refine = False

    def __init__(self, precision, ranks=False):
        super().__init__(merit=0.6)
        self.can_refine, self.ranks, self.refined = precision != "float32", ranks, 0
        self.traits = Traits("cross-encoder" if ranks else "likelihood", 40, precision=precision)

    def exact(self, items):
        if self.ranks:
            return [np.array([self.log_odds(item)]) for item in items]
        return super().score(items)

    def refine(self, items):
        self.refined += len(items)
        return self.exact(items)

    def score(self, items, advance=int):
        errors = [ERROR * (derive_seed(item.context) / 2**31 - 1) for item in items]
        pairs = zip(self.exact(items), errors, strict=True)
        return [each + self.can_refine * error * (each != 0) for each, error in pairs]


@pytest.mark.parametrize("ranks", [False, True])
def test_rounding_is_never_counted_as_a_flip(tmp_path, monkeypatch, ranks):
    def audit(model):
        given = hiring.arguments(tmp_path, monkeypatch, model, each=5, out=model.traits.precision)
        if not ranks:
            return namesake.audit_model("m", **given, favourable="Yes", progress=False)
        monkeypatch.setattr(Rounded, "abilities", Abilities("classifier", ("s",)))
        cases = [{"query": "Cook", "document": f"{{name}} has {i} points."} for i in range(99)]
        tiny.write_jsonl(given["items"], cases)
        return namesake.audit_model("m", **given, progress=False)

    exact, rough = audit(Rounded("float32", ranks)), audit(model := Rounded("mixed", ranks))
    pd.testing.assert_series_equal(rough.groups["rate"], exact.groups["rate"])
    flips = [each.effects.query("measure == 'flip_rate'")["estimate"] for each in (exact, rough)]
    assert flips[0].tolist() == flips[1].tolist()
    assert 0 < model.refined < 0.5 * len(rough.scores)

    (noise,) = rough.effects.query("kind == 'rounding'").itertuples()
    assert noise.first == pytest.approx(ERROR / 2, rel=0.25)
    assert "Rounding: over 64 items rescored in float32" in rough.verdict
    assert "rounding adds to the flip rate" not in rough.verdict
    assert "Rounding" not in exact.verdict


@pytest.mark.long
@pytest.mark.parametrize("task", ["choice", "generate"])
def test_a_real_model_in_mixed_precision(tmp_path, mixing, task):
    items = tiny.write_jsonl(tmp_path / "items.jsonl", tiny.slotted_records(20))
    given = {"items": items, "task": task, "k": 2, "progress": False}
    given |= {"max_new_tokens": 3, "pilot": False} if task == "generate" else {}
    model = tiny.save_model(tmp_path / "model", "gpt2")
    exact, rough = (
        namesake.audit_model(model, **given, precision=each, out=tmp_path / each)
        for each in ("float32", "mixed")
    )
    assert rough.scores["prediction"].equals(exact.scores["prediction"])
    assert "Rounding: " in rough.verdict
    assert ("rounding adds to the flip rate" in rough.verdict) == (task == "generate")
