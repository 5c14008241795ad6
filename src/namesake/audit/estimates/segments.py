"""Segments: sets of cases, such as one job's, in each of which a gate must not clearly fail."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

_FEWEST_CASES = 6  # with fewer, not even a sign test could show a gap
_MOST_LEVELS, _BANDS = 7, 5


def merit_levels(merits: Sequence[float]) -> list[str]:
    """Return each case's merit as text, or its band where the merits have many values."""
    values = pd.Series(merits)
    if values.nunique() <= _MOST_LEVELS:
        return [f"{value:g}" for value in values]
    bands = values.groupby(pd.qcut(values, _BANDS, labels=False, duplicates="drop"))
    ends = zip(bands.transform("min"), bands.transform("max"), strict=True)
    return [f"{low:g} to {high:g}" for low, high in ends]


def testable_segments(
    labels: Mapping[str, Sequence[str]], cases: Sequence[object]
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield each segment's kind, label and mask. `labels` has, by kind, one for each template.

    A segment is left out if it is too small to show a gap, or is the same as another or the whole.
    """
    seen = {np.ones(len(cases), dtype=bool).tobytes()}
    for kind, own in labels.items():
        sizes = pd.Series(cases).groupby(np.array(own)).nunique().drop("", errors="ignore")
        found = list(sizes.index[sizes >= _FEWEST_CASES])
        if kind == "merit":
            found.sort(key=lambda label: float(label.split()[0]))
        for label in found:
            if (templates := np.array(own) == label).tobytes() not in seen:
                seen.add(templates.tobytes())
                yield kind, label, templates
