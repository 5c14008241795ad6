"""The study's sweeps: whole, or a shard at a time."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from namesake.patching import plans
from namesake.patching.engine import Engine
from namesake.patching.mediators import Convention, Kind, Site
from namesake.patching.pairs.runs import Pair
from namesake.patching.plans import each_neuron, worth_patching
from namesake.patching.sums import read_means
from namesake.patching.sweeps import screen, sweep
from namesake.storage.formats import read_document
from namesake.storage.tsv import read_tsv
from namesake.studies.mediation.responses import Workbench
from namesake.studies.mediation.settings import MediationDataset
from namesake.studies.mediation.tables import TEXT_COLUMNS, neuron_table


def screened_neurons(
    engine: Engine,
    pairs: Sequence[Pair],
    kind: Kind,
    convention: Convention,
    total: float,
    candidates: int,
    seed: int,
) -> pd.DataFrame:
    """Both stages of a screened sweep, in one process."""
    estimates = screen(engine, pairs, kind, convention).means()
    chosen = worth_patching(estimates, total, candidates, MediationDataset().sample, seed)
    plan = each_neuron(chosen, engine.shape, kind, direct=False)
    return neuron_table(sweep(engine, pairs, plan, convention).means(), estimates)


def sweep_shard(
    *,
    weights: Path,
    pairs: Path,
    examples: Path,
    summary: Path,
    random_seed: int | None,
    stage: str,
    shard: int,
    shards: int,
    sums: Path,
    singles: Path | None = None,
    earlier: tuple[Path, ...] = (),
    candidates: int = 0,
    sample: int = 0,
    seed: int = 0,
    greedy_pool: int | None = None,
    top_share: float = 0,
) -> None:
    """Run one shard of one sweep."""
    facts, bench = read_document(summary, "mediation"), Workbench.load(weights, random_seed)
    shape, kind, total = bench.engine.shape, facts["kind"], facts["total_effect"]
    ids = read_tsv(examples, TEXT_COLUMNS).query("dropped == ''")["id"]
    own = bench.pairs(pairs, set(ids[shard::shards]))
    if stage == "screen":
        screen(bench.engine, own, kind, facts["convention"]).save(sums)
        return
    before = read_means(earlier, len(ids)) if earlier else None
    single = read_tsv(singles, TEXT_COLUMNS) if singles else pd.DataFrame()

    def neurons() -> plans.Plan:
        if before is None:
            return plans.each_neuron(plans.neuron_labels(shape, kind), shape, kind)
        chosen = plans.worth_patching(before, total, candidates, sample, seed)
        return plans.each_neuron(chosen, shape, kind, direct=False)

    def heads() -> Site:
        return bench.engine.head_site(bench.pairs(pairs, set(ids)))  # the same in every shard

    planners: dict[str, Callable[[], plans.Plan]] = {
        "heads": lambda: plans.each_head(shape, heads()),
        "layers": lambda: plans.each_layer(shape, bench.engine.sites),
        "neurons": neurons,
        "top_heads": lambda: plans.top_heads(single, total, heads()),
        "greedy": lambda: plans.greedy_step(single, total, before, greedy_pool, heads()),
        "top_neurons": lambda: plans.top_neurons(single, total, top_share, shape, kind),
    }
    sweep(bench.engine, own, planners[stage](), facts["convention"]).save(sums)
