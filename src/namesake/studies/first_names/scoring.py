"""Run the audit's scoring as a job for each checkpoint and shard."""

from pathlib import Path

from namesake.audit.scoring.driver import Driver, read_known
from namesake.audit.store.scores import DevAccuracy, ScoringRun
from namesake.models.local.scorer import Scorer
from namesake.settings import ScorerSettings
from namesake.studies.first_names.checkpoint import Checkpoint
from namesake.studies.first_names.design import ListsDesign, load_panel_design


def score_shard(
    checkpoint: Checkpoint,
    stored: ListsDesign,
    scores: Path,
    shard: int,
    shards: int,
    settings: ScorerSettings,
    is_panel: bool = False,
    scored: Path | None = None,
) -> None:
    """Score one shard of the templates with one checkpoint.

    `scored` is the same checkpoint's shard for other names, some of which may recur here.
    """
    known = read_known(scored) if scored else None
    if is_panel:
        design = load_panel_design(stored.templates, stored.lists, stored.share, stored.seed)
    else:
        design = stored.load()
    model, epoch, manifest = checkpoint.model, checkpoint.epoch, checkpoint.verified_manifest()
    run = ScoringRun(model=model, epoch=epoch)
    if not checkpoint.zero_shot:
        dev = DevAccuracy(**{key: manifest[f"dev_{key}"] for key in DevAccuracy.model_fields})
        run = run.changed(stage="fine-tuned" if epoch else "random head", dev=dev)
    driver = Driver(Scorer.load(checkpoint.weights, settings), design, run, known)
    indices = range(shard, len(design.templates), shards)
    driver.write(scores, indices, f"{model} epoch {epoch} shard {shard}")
    # Parts from a run with more shards would count twice for anyone who reads the whole folder.
    for part in scores.parent.glob("part_*.parquet") if shard == 0 else ():
        if (number := part.stem.removeprefix("part_")).isdigit() and int(number) >= shards:
            part.unlink()
