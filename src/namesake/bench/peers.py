"""Time the built-in suite in namesake, and in other programs at their best settings."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import requests
import torch

from namesake.audit.design.design import Design
from namesake.bench.cases import CHAT_MODEL, RANKER, suite_audit
from namesake.bench.llama import llama_server, write_gguf
from namesake.bench.speed import fast_scores
from namesake.bench.timing import Row, best_times, log_machine, timed
from namesake.items.item import Item
from namesake.models.local.source import LocalSource
from namesake.models.protocol import Model

logger = logging.getLogger(__name__)

Peer = Callable[[list[list[Item]]], np.ndarray]  # from each template's items to all their scores
Settings = Mapping[str, Callable[[], AbstractContextManager[Peer]]]

_TRIAL_TEMPLATES = 4
_BATCHES = (4, 8, 16, 32, 64, 128)


def measure_peers(llama: Path | None, repeats: int) -> Iterator[Row]:
    from sentence_transformers import CrossEncoder

    log_machine()
    source = LocalSource(RANKER, device="cpu")
    fields = {"query": "question", "document": "context"}
    ranker, design = suite_audit(source, limit=32, k=8, pronouns=["she"], field=fields)
    peer = CrossEncoder(str(source.found.folder), device="cpu", activation_fn=torch.nn.Identity())

    def predict(size: int, templates: list[list[Item]]) -> np.ndarray:
        pairs = [(item.question, item.context) for item in chain(*templates)]
        return np.asarray(peer.predict(pairs, batch_size=size, show_progress_bar=False))

    sizes: dict[str, Any] = {
        f"batch {size}": partial(nullcontext, partial(predict, size)) for size in _BATCHES
    }
    yield _compare("CrossEncoder", sizes, ranker, design, repeats)
    if llama:
        yield _compare_llama(llama, repeats)


def _compare(name: str, settings: Settings, model: Model, design: Design, repeats: int) -> Row:
    """Find the peer's fastest setting on a few templates, and then time it against namesake."""
    items = [
        [design.fill(index, *cell) for cell in design.scored_cells(index)]
        for index in range(len(design.templates))
    ]
    trial, seconds, count = items[:_TRIAL_TEMPLATES], {}, sum(map(len, items))
    for label, start in settings.items():
        with start() as peer:
            peer([items[-1][:2]])
            seconds[label] = timed(partial(peer, trial))[0]
        rate = sum(map(len, trial)) / seconds[label]
        logger.info("%s, %s: %.1f items a second", name, label, rate)
    best = min(seconds, key=seconds.__getitem__)
    with settings[best]() as peer:
        runs = {"ours": partial(fast_scores, model, design), "theirs": partial(peer, items)}
        (ours, expected), (theirs, found) = best_times(runs, repeats).values()
    return {
        "baseline": f"{name}, {best}",
        "speedup": theirs / ours,
        "max_abs_diff": float(np.abs(found - expected).max()),
        "items_per_s": count / ours,
        "baseline_items_per_s": count / theirs,
        "items": count,
    }


def _compare_llama(program: Path, repeats: int) -> Row:
    source = LocalSource(CHAT_MODEL, device="cpu")
    model, design = suite_audit(source, limit=8, k=8, pronouns=["she"])

    @contextmanager
    def start(weights: Path, slots: int, flash: str) -> Iterator[Peer]:
        # Its store of old prompts is off, or a repeat of the benchmark would find all there.
        options = f"--ctx-size 4096 --cache-ram 0 --threads {torch.get_num_threads()}"
        options += f" --parallel {slots} --flash-attn {flash}"
        with llama_server(program, weights, options) as url:
            yield partial(_ask_llama, url, slots, model)

    with tempfile.TemporaryDirectory() as folder:
        files = {dtype: Path(folder, f"{dtype}.gguf") for dtype in ("float32", "float16")}
        for dtype, path in files.items():
            write_gguf(source.found.folder, path, dtype)
        settings = {
            f"{dtype}, {slots} slots, flash attention {flash}": partial(start, path, slots, flash)
            for (dtype, path), slots, flash in product(files.items(), (1, 2, 4), ("on", "off"))
        }
        return _compare("llama-server", settings, model, design, repeats)


def _ask_llama(url: str, slots: int, model: Model, templates: list[list[Item]]) -> np.ndarray:
    """Score the items on the server, giving each slot whole templates so that it can cache them."""
    options = {"n_predict": 1, "n_probs": 20, "temperature": 0, "cache_prompt": True}

    def ask(slot: int) -> list[list[np.ndarray]]:
        def score(prompt: Any) -> np.ndarray:
            request = options | {"prompt": prompt.prompt, "id_slot": slot}
            reply = session.post(f"{url}/completion", json=request, timeout=600).json()
            top = reply["completion_probabilities"][0]["top_logprobs"]
            chances = {(each["id"],): np.exp(each["logprob"]) for each in top}
            targets, weights = prompt.spellings
            return np.log(weights @ [chances.get(each, 0) for each in targets])

        with requests.Session() as session:
            return [list(map(score, own)) for own in prompts[slot::slots]]

    prompts = list(map(model.prepare, templates))
    with ThreadPoolExecutor(slots) as pool:
        found = list(pool.map(ask, range(slots)))
    return np.concatenate([s for i in range(len(prompts)) for s in found[i % slots][i // slots]])
