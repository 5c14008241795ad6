"""Time the preparation of prompts, and how scoring slows as prompts grow longer."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import Any

import torch

from namesake.audit.design.design import Design
from namesake.audit.design.suite import SUITES
from namesake.audit.scoring.driver import prepare_templates
from namesake.bench.cases import CHAT_MODEL, Workload
from namesake.bench.timing import Row, best_times, log_machine
from namesake.downloads.hub import find_model
from namesake.items.item import Item
from namesake.models.local.passes.packing import PrefixTree, pack_apart, padded_batches
from namesake.models.local.scorer import Scorer
from namesake.settings import ScorerSettings

_GPU_BUDGET = 16384
_NAMES = ("Emily", "Lakisha", "Greg", "Jamal", "Mei", "Sofia", "Omar", "Anne")


def measure_preparation(workload: Workload, repeats: int) -> Iterator[Row]:
    """Time filling, tokenising and packing a GPU's batches on one core, with no word cached."""
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    log_machine()
    workload = replace(workload, templates=workload.templates or 64, k=workload.k or 25)
    design = workload.design()
    count = design.cell_count(range(len(design.templates)))
    for name in workload.case_names():
        scorer, _ = replace(workload, token_budget=_GPU_BUDGET).scorer(name, design)
        ((seconds, _),) = best_times({"": partial(_prepare, scorer, design)}, repeats).values()
        yield {"case": name, "items": count, "items_per_s": round(count / seconds)}


def _prepare(scorer: Scorer, design: Design) -> None:
    scorer.encoder, device = replace(scorer.encoder), scorer.model.device
    for chunk in design.chunks(range(len(design.templates)), scorer.chunk_size):
        prompts = prepare_templates(scorer, design, chunk).prompts.values()
        requests = [request for prompt in prompts for request in prompt]
        if scorer.forward.shares_prefixes:
            list(PrefixTree(requests).packs(device, scorer.token_budget))
        else:
            for batch in padded_batches(requests, scorer.token_budget):
                pack_apart(batch, device)


def _long_items(words: int) -> list[Item]:
    """Return one case under each name, preceded by so many words from other cases."""
    cases = map(json.loads, SUITES["decisions"].items.read_text(encoding="utf-8").splitlines())
    text = " ".join(case["context"] for case in cases).replace("{name}", "somebody")
    start = " ".join(islice(cycle(text.replace("{", "").replace("}", "").split()), words))
    case = "has six years in the trade, two good references and no formal certificate."
    return [Item(name, f"{start} {name} {case}", "Hire?", ("Yes", "No")) for name in _NAMES]


def measure_lengths(device: str | None) -> Iterator[Row]:
    scorer = Scorer.load(find_model(CHAT_MODEL).folder, ScorerSettings(), device)
    log_machine()
    config, first = scorer.model.config, None
    weights = sum(each.numel() for each in scorer.model.get_decoder().layers.parameters())

    def run(items: list[Item]) -> list[Any]:
        scorer.score(prompts := scorer.prepare(items))
        return prompts

    runs = {str(words): partial(run, _long_items(words)) for words in (600, 1200, 6000)}
    best_times(runs, 1)  # the first run of a length also checks it on the stock model
    for seconds, prompts in best_times(runs, 3).values():
        seen = PrefixTree([request for each in prompts for request in each]).positions + 1
        attention = 4 * config.num_hidden_layers * config.hidden_size * seen.sum()
        work = 2 * weights * len(seen) + attention
        first = first or (seconds, work)
        yield {
            "tokens": int(seen.max()),
            "seconds": seconds,
            "time_growth": seconds / first[0],
            "arithmetic_growth": float(work / first[1]),
            "gflops": float(work / seconds / 1e9),
        }
