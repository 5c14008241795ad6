"""Record where the top heads attend, from the first token at which the response is read."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from namesake.errors import InputError, NamesakeError
from namesake.patching.forward.traces import Trace
from namesake.patching.plans import ranked
from namesake.storage.tsv import read_tsv, write_tsv
from namesake.studies.mediation.responses import Case
from namesake.studies.mediation.tables import TEXT_COLUMNS, read_summary

_HEADS_SHOWN = 3


def attention_table(trace: Trace, heads: pd.DataFrame, tokenizer: Any) -> pd.DataFrame:
    pair, query = trace.pair, trace.pair.response.rows[0]
    if ("head", 0) not in trace.states:
        raise NamesakeError("this architecture's attention weights cannot be read")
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


def record_attention(case: Case, heads: Path, example: str | None, table: Path) -> None:
    """Record where the top heads attend, on one example."""
    total = read_summary(case.summary)["total_effect"]
    if example is None:
        kept = read_tsv(case.examples, TEXT_COLUMNS).query("dropped == ''")
        example = kept.sort_values("total_effect", ascending=total < 0)["id"].iloc[0]
    opened = case.open_model()
    if not (found := opened.pairs(case.pairs, {str(example)})):
        raise InputError(case.pairs, f"has no pair {example!r}; {case.examples} lists the ids")
    top = ranked(read_tsv(heads), total)[:_HEADS_SHOWN]
    (trace,) = opened.engine.traces(found)
    write_tsv(table, attention_table(trace, top, opened.encoder.tokenizer))
