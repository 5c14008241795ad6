import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from namesake.reporting.figures import draw_intervals
from namesake.reporting.forest import forest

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
    draw_intervals(panel, range(4), ROWS, color="black")
    assert remarks(panel) == [("no interval", 2, 0.3)]


def test_a_forest_tells_a_missing_interval_from_an_unbounded_one():
    panel = forest(ROWS).axes[0]
    assert remarks(panel) == [("no interval", 0.3, 2)]
    unbounded = panel.collections[0].get_segments()[1]
    assert unbounded[:, 0] == pytest.approx(panel.get_xlim())


@pytest.mark.parametrize(("scale", "step"), [(0.07, 1), (0.02, 0.5), (3, 50)])
def test_a_forests_ticks_have_no_idle_digits(scale, step):
    rows = ROWS.assign(**ROWS[["estimate", "low", "high"]] * scale)
    panel = forest(rows).axes[0]
    labels = {label.get_text() for label in panel.get_xticklabels()}
    assert {f"\N{MINUS SIGN}{step}%", "0%", f"{step}%"} <= labels
