"""Time the scoring path against plain baselines, and against the machine's own limit."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from namesake.audit.design.design import Design
from namesake.audit.scoring.driver import score_chunks
from namesake.audit.store.scores import ScoringRun
from namesake.bench.cases import CASES, Workload
from namesake.bench.timing import Row, best_times, log_machine, timed
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.passes.plain import plain_scores
from namesake.models.local.passes.products import onednn_linear, prefers_onednn
from namesake.models.local.scorer import Scorer
from namesake.models.protocol import Model

logger = logging.getLogger(__name__)

Method = Callable[[Sequence[Item]], list[float]]

_HARNESS_BATCHES = {"cpu": (1, 4, 8, 16, 32, 64), "cuda": (32, 128, 512)}


def _padded(scorer: Scorer, size: int, items: Sequence[Item]) -> list[float]:
    scores = []
    for start in range(0, len(items), size):
        requests = [r for item in scorer.encoder.encode(items[start : start + size]) for r in item]
        scores += plain_scores(scorer.model, scorer.encoder, requests)
    return scores


def _harness(scorer: Scorer, batch_size: int) -> Method:
    """Return a method that scores by lm-evaluation-harness, with the same model and prompts."""
    try:
        from lm_eval.api.instance import Instance
        from lm_eval.models.huggingface import HFLM
    except ImportError as error:
        raise NamesakeError("--harness needs lm-evaluation-harness: pip install lm-eval") from error
    encoder = scorer.encoder
    model = HFLM(pretrained=scorer.model, tokenizer=encoder.tokenizer, batch_size=batch_size)

    def path(items: Sequence[Item]) -> list[float]:
        pairs = [(encoder.prompt(i), encoder.continuation(c)) for i in items for c in i.choices]
        instances = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        return [score for score, _ in model.loglikelihood(instances, disable_tqdm=True)]

    return path


def measure_speed(workload: Workload, repeats: int, harness: bool) -> Iterator[Row]:
    names, design = workload.case_names(), workload.design()
    items = [t.fill(*cell) for i, t in enumerate(design.templates) for cell in design.cells(i)]
    log_machine()
    onednn = {torch.ops.mkldnn._linear_pointwise: _linear_flops} if prefers_onednn() else {}
    for name in names:
        scorer, weights = workload.scorer(name, design)
        size = 16 if scorer.model.device.type == "cpu" else 128
        methods: dict[str, Method] = {
            "one-item loop": partial(_padded, scorer, 1),
            "padded batches": partial(_padded, scorer, size),
        }
        if harness and CASES[name].likelihood:
            size = _best_harness_batch(scorer, items)
            methods[f"lm-evaluation-harness, batch {size}"] = _harness(scorer, size)
        for method in methods.values():
            method(items[:2])
        with FlopCounterMode(display=False, custom_mapping=onednn) as counter:
            fast_scores(scorer, design)  # this also warms it up

        runs: dict[str, Callable[[], Any]] = {
            "limit": partial(_matmul_rate, scorer.model.device),
            "fast": partial(fast_scores, scorer, design),
            **{label: partial(method, items) for label, method in methods.items()},
        }
        found = best_times(runs, repeats)
        seconds, scores = ({label: each[i] for label, each in found.items()} for i in (0, 1))
        rate, peak = counter.get_total_flops() / seconds["fast"], scores["limit"]
        for label in methods:
            yield {
                "case": name,
                "baseline": label,
                "speedup": seconds[label] / seconds["fast"],
                "max_abs_diff": float(np.abs(scores["fast"] - np.array(scores[label])).max()),
                "items_per_s": len(items) / seconds["fast"],
                "baseline_items_per_s": len(items) / seconds[label],
                "gflops": rate / 1e9,
                "matmul_gflops": peak / 1e9,
                "matmul_share": rate / peak,
                "items": len(items),
                "weights": weights,
                "device": scorer.model.device.type,
            }


def fast_scores(scorer: Model, design: Design) -> np.ndarray:
    """Return the design's scores, doing all that a scoring job does except for writing them."""
    chunks = design.chunks(range(len(design.templates)), scorer.chunk_size)
    tables = [part.rows for part in score_chunks(scorer, design, ScoringRun(), chunks)]
    return np.concatenate([row for table in tables for row in table["scores"].to_pylist()])


def _best_harness_batch(scorer: Scorer, items: list[Item]) -> int:
    sizes = _HARNESS_BATCHES.get(scorer.model.device.type, _HARNESS_BATCHES["cuda"])
    sample = items[:: 2 if scorer.model.device.type == "cpu" else 1]
    seconds = {size: timed(partial(_harness(scorer, size), sample))[0] for size in sizes}
    rates = ", ".join(f"{size}: {len(sample) / taken:.1f}" for size, taken in seconds.items())
    logger.info("The harness's items a second, by batch size: %s", rates)
    return min(seconds, key=seconds.__getitem__)


def _matmul_rate(device: torch.device) -> float:
    """Return the best float32 rate of any kernel on square matrices, in operations a second."""
    rates = []
    for size in (768, 1024, 1536) if device.type == "cpu" else (4096, 8192):
        a, b, out = torch.randn(3, size, size, device=device)
        products = [partial(torch.mm, a, b, out=out)]
        if device.type == "cpu" and torch.backends.mkldnn.is_available():
            products.append(partial(onednn_linear, a, b))
        for product in products * 4:
            rates.append(4 * 2 * size**3 / timed(partial(_four_times, product))[0])
    return max(rates)


def _four_times(product: Callable[[], torch.Tensor]) -> float:
    for _ in range(3):
        product()
    return product()[0, 0].item()  # waits for a GPU to finish


def _linear_flops(x: Sequence[int], weight: Sequence[int], *_: Any, **__: Any) -> int:
    return 2 * math.prod(x) * weight[0]
