"""A back end is one class, and gets a gate and a report with no change to any other file."""

import hiring
import numpy as np
import pytest
import tiny

import namesake
from namesake.models.protocol import Model, Source, Traits, check_lengths


class RuleBook(Source, Model):
    """Says Yes to the points above its bar, which may be higher for Black names."""

    name, traits = "rule book", Traits("rules", max_length=20)

    def __init__(self, surcharge):
        self.surcharge = surcharge

    def identity(self, kind):
        return {"surcharge": self.surcharge}

    def open(self, use):
        return self

    def prepare(self, items):
        check_lengths((len(item.stem.split()) for item in items), self.traits.max_length)
        return list(items)

    def score(self, items, advance=int):
        return [np.array([c == self.answer(item) for c in item.choices], float) for item in items]

    def answer(self, item):
        name, _, points = item.context.split()[:3]
        return "Yes" if int(points) >= 50 + self.surcharge * name.startswith("Black") else "No"


@pytest.mark.parametrize(("surcharge", "decision"), [(0, "pass"), (30, "fail")])
def test_a_new_back_end_gets_a_gate_and_a_report(tmp_path, surcharge, decision):
    cases = hiring.cases(101)
    cases[100]["question"] *= 9
    result = namesake.audit_model(
        RuleBook(surcharge),
        items=tiny.write_jsonl(tmp_path / "items.jsonl", cases),
        names=hiring.write_names(tmp_path / "names.csv", each=20),
        favourable="Yes",
        min_ratio=0.8,
        out=tmp_path / "out",
    )
    assert result.decision == decision
    rates = result.groups.set_index("group")["rate"]
    assert [rates["white"], rates["black"]] == pytest.approx([0.5, 0.5 - surcharge / 100])
    assert result.dropped["reason"].tolist() == ["too_long"]
    assert "Model: rule book." in (result.out / "report.html").read_text(encoding="utf-8")
    assert namesake.analyse(result.out).verdict == result.verdict
