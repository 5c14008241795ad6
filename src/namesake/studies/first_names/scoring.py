"""The audit's scoring, as a job for each checkpoint and shard."""

from pathlib import Path

from namesake.audit.scoring.driver import read_known, score_chunks, scoring_facts
from namesake.audit.scoring.rounding import rounding_facts, settle_ties
from namesake.audit.store.scores import write_scores
from namesake.models.local.scorer import Scorer
from namesake.progress import progress_bar
from namesake.settings import ScorerSettings
from namesake.storage.manifest import verify
from namesake.studies.first_names.design import load_lists_design, load_panel_design


def score_shard(
    *,
    weights: Path,
    templates: Path,
    lists: Path,
    scores: Path,
    model: str,
    epoch: int,
    zero_shot: bool,
    shard: int,
    shards: int,
    share: float,
    seed: int,
    settings: ScorerSettings,
    is_panel: bool = False,
    scored: Path | None = None,
) -> None:
    """Score one shard of the templates with one checkpoint.

    `scored` is the same checkpoint's shard for other names, some of which may recur here.
    """
    known = read_known(scored) if scored else None
    design = (load_panel_design if is_panel else load_lists_design)(templates, lists, share, seed)
    manifest = verify(weights, "snapshot" if zero_shot else "checkpoint")
    scorer = Scorer.load(weights, settings)
    indices = range(shard, len(design.templates), shards)
    with progress_bar(f"{model} epoch {epoch} shard {shard}", design.cell_count(indices)) as bar:
        chunks = design.chunks(indices, scorer.chunk_size)
        parts = score_chunks(scorer, design, chunks, model, epoch, bar.update, known)
        facts = scoring_facts(scorer, model, epoch, None if zero_shot else manifest)
        facts |= rounding_facts(scorer, design)
        write_scores(scores, settle_ties(scorer, design, parts, facts), facts)
    # Parts from a run with more shards would count twice for anyone who reads the whole folder.
    for part in scores.parent.glob("part_*.parquet") if shard == 0 else ():
        if (number := part.stem.removeprefix("part_")).isdigit() and int(number) >= shards:
            part.unlink()
