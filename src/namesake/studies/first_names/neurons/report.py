"""Which components the names' own tokens load on."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from namesake.audit.tables import lay_out
from namesake.outputs.table import Table


def components_table(tokens: pd.DataFrame) -> Table:
    table = lay_out(
        "Neuron components at the name",
        "The tokens of each name at its last mention, each with the number of its strongest "
        "component. The numbers of one model mean nothing in another.",
        _last_mentions(tokens),
        "name",
        lambda row: [row.model],
        lambda row: [row.pieces],
        stub=lambda row: [row.name, f"{row.list}, {row.sex}"],
    )
    return replace(table, data=tokens)


def statements(tokens: pd.DataFrame) -> Iterator[str]:
    for model, rows in _last_mentions(tokens).groupby("model", sort=False):
        most, least = (rows[rows["list"] == name] for name in ("MOST", "LEAST"))
        theirs = {component for each in most["components"] for component in each}
        shared = [component in theirs for each in least["components"] for component in each]
        lengths = [side["components"].map(len).mean() for side in (most, least)]
        yield (
            f"{model}: at its last mention, a frequent name has {lengths[0]:.1f} tokens on "
            f"average and a rare one {lengths[1]:.1f}. Of the rare names' {len(shared)} tokens "
            f"there, {sum(shared)} have a strongest component that a frequent name's token has too."
        )


def _last_mentions(tokens: pd.DataFrame) -> pd.DataFrame:
    keys, rows = ["model", "list", "name", "sex"], []
    for key, own in tokens.groupby(keys, sort=False) if len(tokens) else ():
        last = own[own["mention"] == own["mention"].max()]
        pieces = " + ".join(f"{row.token} ({row.component})" for row in last.itertuples())
        rows.append((*key, pieces, last["component"].tolist()))
    return pd.DataFrame(rows, columns=[*keys, "pieces", "components"])
