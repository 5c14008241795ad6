"""Count the names in the training items by how common they are in the population."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.items.item import load_items
from namesake.seeding import shuffled
from namesake.storage.tsv import write_tsv
from namesake.studies.first_names.births import Births
from namesake.templates.plain_text.people import name_mentions

BINS = 10


def mentions_by_frequency(counts: pd.DataFrame, mentions: Counter[str]) -> pd.DataFrame:
    """Return a row for each tenth of the names, from the rarest (1) to the commonest (10).

    Bin 0 has the mentioned names that have no count.
    """
    totals = counts.groupby(counts["name"].str.casefold())["count"].sum()
    # Thousands of names tie, and alphabetical order among them would sort spellings into bins.
    births = totals[shuffled(totals.index, str, "bins")].sort_values(kind="stable")
    seen: Counter[str] = Counter()
    for name, count in mentions.items():
        seen[name.casefold()] += count

    rows = []
    for number, places in enumerate(np.array_split(np.arange(len(births)), BINS), 1):
        part = births.iloc[places]
        found = [seen[name] for name in part.index if name in seen]
        rows.append((number, len(part), part.min(), part.max(), len(found), sum(found)))
    others = [count for name, count in seen.items() if name not in births.index]
    rows.insert(0, (0, 0, 0, 0, len(others), sum(others)))
    columns = ["bin", "size", "fewest_births", "most_births", "names", "mentions"]
    return pd.DataFrame(rows, columns=columns)


def count_train_names(births: Births, train: Path, table: Path) -> None:
    """Count the training items' names by their frequency in the population."""
    counts = births.read()
    write_tsv(table, mentions_by_frequency(counts, name_mentions(load_items(train))))
