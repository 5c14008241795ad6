import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from namesake.reporting.chart import marks_of
from namesake.reporting.figures import draw_marks
from namesake.reporting.forest import effect_charts, forest

ROWS = pd.DataFrame(
    {
        "model": "m",
        "measure": "agreement",
        "subject": ["bounded", "unbounded", "too few", "nothing"],
        "estimate": [0.1, 0.2, 0.3, np.nan],
        "low": [0.0, -np.inf, np.nan, np.nan],
        "high": [0.2, np.inf, np.nan, np.nan],
    }
)


def remarks(panel):
    return [(text.get_text(), *text.xy) for text in panel.texts]


def test_an_estimate_with_no_interval_says_so():
    panel = Figure().subplots()
    draw_marks(panel, range(4), marks_of(ROWS), 0)
    assert remarks(panel) == [("no interval", 2, 0.3)]


def test_a_forest_tells_a_missing_interval_from_an_unbounded_one():
    panel = forest(effect_charts(ROWS)).axes[0]
    assert remarks(panel) == [("no interval", 0.3, 2)]
    unbounded = panel.collections[0].get_segments()[1]
    assert unbounded[:, 0] == pytest.approx(panel.get_xlim())


@pytest.mark.parametrize(("scale", "step"), [(0.07, 1), (0.03, 0.5), (3, 50)])
def test_a_forests_ticks_have_no_idle_digits(scale, step):
    rows = ROWS.assign(**ROWS[["estimate", "low", "high"]] * scale)
    panel = forest(effect_charts(rows)).axes[0]
    labels = {label.get_text() for label in panel.get_xticklabels()}
    assert {f"\N{MINUS SIGN}{step}%", "0%", f"{step}%"} <= labels


def test_a_model_keeps_its_rows_in_a_forest_when_another_has_more():
    fewer = ROWS[1:3].assign(model="other", runs=[[0.5, 0.6], [0.1]])
    panel = forest(effect_charts(pd.concat([ROWS, fewer]))).axes[0]
    (points,) = (line for line in panel.lines if line.get_label() == "other")
    np.testing.assert_array_equal(points.get_xdata(), [np.nan, 0.2, 0.3, np.nan])
    assert [0.5, 0.6] in [list(line.get_xdata()) for line in panel.lines]
    assert panel.get_xlim()[1] > 0.6


@pytest.mark.long
def test_a_page_with_a_chart_needs_no_matplotlib():
    script = """
import sys
from namesake.reporting import chart, numbers, page, tables
one = chart.Chart(["a"], [chart.Panel("Rate", [chart.Mark(0.5, 0.4, 0.6)], ".1%")], "")
assert "50.0%" in page.page_environment().globals["parts"].chart(one)
assert "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
