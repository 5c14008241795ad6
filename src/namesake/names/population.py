"""Each name once, however many sexes it is recorded under."""

import pandas as pd

from namesake.names.lists import is_left_out


def population(counts: pd.DataFrame) -> pd.DataFrame:
    """Columns name, sex and births: the name's commoner sex, and its births under both.

    Five boys were called Concetta, and that does not make it a rare name or a man's.
    """
    ordered = counts.sort_values(["name", "count", "sex"], ascending=[True, False, True])
    names = ordered.groupby("name", sort=False).agg(sex=("sex", "first"), births=("count", "sum"))
    return names[~names.index.map(is_left_out).astype(bool)].reset_index()
