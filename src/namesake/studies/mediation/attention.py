"""Where some heads attend, from the first token at which the response is read."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from namesake.patching.traces import Trace


def attention_table(trace: Trace, heads: pd.DataFrame, tokenizer: Any) -> pd.DataFrame:
    pair, query = trace.pair, trace.pair.response.rows[0]
    rows = []
    chosen = heads[["layer", "head"]].itertuples(index=False)
    for (layer, head), (run, side) in product(chosen, enumerate(("original", "changed"))):
        tokens = [tokenizer.decode([token]).strip() for token in pair.inputs[run, :, 0]]
        weights = trace.states["head", layer][0][run, query, head].tolist()
        rows += [
            (pair.id, layer, head, side, tokens[query], key, tokens[key], weights[key])
            for key in np.flatnonzero(pair.sees[query] & pair.inputs[run, :, 3])
        ]
    columns = ["id", "layer", "head", "input", "query", "position", "token", "weight"]
    return pd.DataFrame(rows, columns=columns)
