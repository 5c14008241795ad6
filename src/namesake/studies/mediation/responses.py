"""Each pair's response to both of its inputs, with nothing patched."""

from collections.abc import Sequence

from namesake.patching.encode import PairEncoder
from namesake.patching.engine import Engine
from namesake.patching.runs import Pair
from namesake.progress import progress_bar
from namesake.storage.formats import Record


def measure_responses(engine: Engine, encoder: PairEncoder, pairs: Sequence[Pair]) -> list[Record]:
    """For each input, log y and each option's probability (for a continuation, a token's)."""
    records = []
    options = ["numerator", "denominator"]
    if encoder.kind == "classifier":
        options = [str(label).lower() for _, label in sorted(encoder.config.id2label.items())]
    with progress_bar("responses", len(pairs)) as bar:
        for trace in engine.traces(pairs, absolute=True):
            scores = trace.scores
            chances = (
                scores.softmax(dim=1) if encoder.kind == "classifier" else scores.exp()
            ).cpu()
            record: Record = {"id": trace.pair.id}
            for run, side in enumerate(("original", "changed")):
                record[f"log_y_{side}"] = float(trace.log_y[run])
                for option, chance in zip(options, chances[run].tolist(), strict=True):
                    record[f"p_{option}_{side}"] = chance
            records.append(record)
            bar.update()
    return records
