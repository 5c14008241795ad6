"""Run a sweep, which patches each of many mediators on every pair."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from namesake.patching import plans
from namesake.patching.engine import Engine
from namesake.patching.mediators import Convention, Kind, Site
from namesake.patching.pairs.runs import Pair
from namesake.patching.sums import read_means
from namesake.patching.sweeps import screen, sweep
from namesake.settings import StepArguments
from namesake.storage.tsv import read_tsv
from namesake.studies.mediation.responses import Case
from namesake.studies.mediation.settings import MediationDataset
from namesake.studies.mediation.tables import TEXT_COLUMNS, neuron_table, read_summary


def screened_neurons(
    engine: Engine,
    pairs: Sequence[Pair],
    kind: Kind,
    convention: Convention,
    total: float,
    candidates: int,
    seed: int,
) -> pd.DataFrame:
    """Estimate every neuron's effects by gradient, then patch the best `candidates` exactly."""
    estimates = screen(engine, pairs, kind, convention).means()
    chosen = plans.worth_patching(estimates, total, candidates, MediationDataset().sample, seed)
    plan = plans.each_neuron(chosen, engine.shape, kind, direct=False)
    return neuron_table(sweep(engine, pairs, plan, convention).means(), estimates)


class Choosing(StepArguments):
    """What a sweep needs in order to choose its mediators from earlier sweeps."""

    singles: Path | None = None  # the table of each mediator's own effect
    earlier: tuple[Path, ...] = ()  # the shards of the screening, or of the last greedy step
    candidates: int = 0
    sample: int = 0
    seed: int = 0
    greedy_pool: int | None = None
    top_share: float = 0


def sweep_shard(case: Case, stage: str, shard: int, shards: int, sums: Path, by: Choosing) -> None:
    """Run one shard of one sweep."""
    facts, opened = read_summary(case.summary), case.open_model()
    shape, kind, total = opened.engine.shape, facts["kind"], facts["total_effect"]
    ids = read_tsv(case.examples, TEXT_COLUMNS).query("dropped == ''")["id"]
    own = opened.pairs(case.pairs, set(ids[shard::shards]))
    if stage == "screen":
        screen(opened.engine, own, kind, facts["convention"]).save(sums)
        return
    before = read_means(by.earlier, len(ids)) if by.earlier else None
    single = read_tsv(by.singles, TEXT_COLUMNS) if by.singles else pd.DataFrame()

    def neurons() -> plans.Plan:
        if before is None:
            return plans.each_neuron(plans.neuron_labels(shape, kind), shape, kind)
        chosen = plans.worth_patching(before, total, by.candidates, by.sample, by.seed)
        return plans.each_neuron(chosen, shape, kind, direct=False)

    def heads() -> Site:
        return opened.engine.head_site(
            opened.pairs(case.pairs, set(ids))
        )  # the same in every shard

    planners: dict[str, Callable[[], plans.Plan]] = {
        "heads": lambda: plans.each_head(shape, heads()),
        "layers": lambda: plans.each_layer(shape, opened.engine.sites),
        "neurons": neurons,
        "top_heads": lambda: plans.top_heads(single, total, heads()),
        "greedy": lambda: plans.greedy_step(single, total, before, by.greedy_pool, heads()),
        "top_neurons": lambda: plans.top_neurons(single, total, by.top_share, shape, kind),
    }
    sweep(opened.engine, own, planners[stage](), facts["convention"]).save(sums)
