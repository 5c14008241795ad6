"""Fill templates and score them, a chunk at a time."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from namesake.audit.design import Design
from namesake.audit.scores import SCHEMA, Scored, read_scores
from namesake.hardware import describe_environment
from namesake.models.scorer import Scorer
from namesake.storage.formats import Record

Known = Mapping[tuple[str, ...], np.ndarray]  # scores by template, name and pronouns


def read_known(path: Path) -> Known:
    rows = read_scores(path, ["template", "name", "pronouns", "scores"]).rows.to_pandas()
    return {(*key,): scores for *key, scores in rows.itertuples(index=False)}


def chunk_cells(scorer: Scorer) -> int:
    """Enough cells to fill some dozens of batches, which bounds the memory that a shard takes."""
    return max(256, scorer.token_budget // 2)


def score_templates(
    scorer: Scorer,
    design: Design,
    indices: Sequence[int],
    model: str,
    epoch: int,
    advance: Callable[[int], object] = int,
    known: Known | None = None,
) -> Scored:
    """`advance` hears how many more cells are done. `known` cells are not scored again."""
    keys, encoded, too_long = [], [], {}
    for index in indices:
        template, cells = design.templates[index], design.cells(index)
        requests = scorer.encoder.encode([template.fill(*cell) for cell in cells])
        longest = max(map(scorer.encoder.length, requests), default=0)
        # Leaving out only the longer names' cells would bias the lists, so the template goes.
        if longest > scorer.encoder.max_length:
            too_long[template.id] = longest
            advance(len(cells))
        else:
            keys += [(template, *cell) for cell in cells]
            encoded += requests

    old = [(known or {}).get((template.id, *cell)) for template, *cell in keys]
    wanted = [requests for requests, found in zip(encoded, old, strict=True) if found is None]
    advance(len(keys) - len(wanted))
    new = iter(scorer.score(wanted, advance))
    scores = [next(new) if found is None else found for found in old]
    columns = {
        "model": [model] * len(keys),
        "epoch": [epoch] * len(keys),
        "template": [template.id for template, _, _ in keys],
        "name": [name for _, name, _ in keys],
        "pronouns": [pronouns for _, _, pronouns in keys],
        "scores": scores,
        "prediction": [int(row.argmax()) for row in scores],
        "label": [template.label for template, _, _ in keys],
    }
    return Scored(pa.table(columns, schema=SCHEMA), too_long)


def scoring_facts(scorer: Scorer, model: str, epoch: int, checkpoint: Record | None) -> Record:
    """What a scores file says about itself. `checkpoint` is the manifest of one trained here."""
    return {
        "model": model,
        "epoch": epoch,
        "stage": "zero-shot" if not checkpoint else "fine-tuned" if epoch else "random head",
        "method": "likelihood" if scorer.encoder.layout == "likelihood" else "head",
        "chat": scorer.encoder.chat,
        "precision": str(scorer.model.dtype).removeprefix("torch."),
        "device": scorer.model.device.type,
        "fallback_reason": scorer.fallback_reason,
        "max_length": scorer.encoder.max_length,
        "dev": checkpoint
        and {key: checkpoint[f"dev_{key}"] for key in ("correct", "total", "chance")},
        "environment": describe_environment(),
    }
