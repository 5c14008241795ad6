"""The benchmark must time the real work: estimates that are right, and a verdict on them."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from namesake.audit.verdict.gate import Gate
from namesake.bench import statistics
from namesake.cli import main


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(statistics, "_TEMPLATES", 40)
    monkeypatch.setattr(statistics, "_GROUPS", 2)


def test_what_is_timed_finds_a_planted_gap():
    grid = statistics.random_grid(40, has_favourable=True, seed=0)
    is_second = (grid.design.names["group"] == "group 1").to_numpy()
    answers = {key: np.where(is_second, 1, each) for key, each in grid.predictions.items()}
    gate = Gate(min_ratio=0.8)
    effects, verdict = statistics.estimate_and_judge(replace(grid, predictions=answers), gate)
    gap = effects.query("kind == 'gap' and measure == 'rate' and subject == 'group 0 → group 1'")
    by_hand = np.mean([each[:, ~is_second] == 0 for each in answers.values()])
    assert gap["estimate"].item() == pytest.approx(by_hand)
    assert verdict.decision == "fail"
    assert statistics.estimate_and_judge(grid, gate)[1].decision != "fail"


@pytest.mark.long
def test_the_command_judges_each_gated_size(capsys):
    assert main(["bench", "statistics"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")
    assert table["names_a_group"].tolist() == [20, 20, 50, 50, 100, 100]
    assert (table["verdict"] != "none").tolist() == table["gate"].tolist() == [True, False] * 3
