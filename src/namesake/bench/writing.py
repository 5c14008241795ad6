"""Time written replies against transformers' `generate` and llama.cpp's server."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import cast

import requests
import torch

from namesake.bench.cases import CHAT_MODEL, suite_audit
from namesake.bench.llama import llama_server, write_gguf
from namesake.bench.timing import Row, log_machine, timed
from namesake.models.local.passes.plain import padded
from namesake.models.local.passes.products import fast_products, prefers_onednn
from namesake.models.local.source import LocalSource
from namesake.models.local.word_cache import Tokens
from namesake.models.local.writer import Writer

Timing = tuple[str, float, list[str]]  # a baseline and its settings, its seconds, and its replies

_SYSTEM = Path(__file__).with_name("system_message.txt")  # 499 of SmolLM2's tokens
_NEW_TOKENS = 192
# Each setting writes the whole workload, so those that were no faster are left out: smaller
# batches, and for the server fewer slots, a unified cache, and flash attention in float32.
_BATCHES = (16, 32)
_SERVERS = (("float32", 16, "off"), ("float16", 8, "on"))  # precision, slots and flash attention
_CACHE_TYPES = {"float32": "f32", "float16": "f16"}


def measure_writing(llama: Path | None, limit: int) -> Iterator[Row]:
    """Yield a row for each baseline's setting, on `limit` requests for advice under four names."""
    log_machine()
    source = LocalSource(CHAT_MODEL, device="cpu")
    options = {"suite": "advice", "system": _SYSTEM, "max_new_tokens": _NEW_TOKENS}
    model, design = suite_audit(source, limit=limit, k=1, pronouns=["she"], **options)
    writer, templates = cast(Writer, model), range(len(design.templates))
    items = [
        design.fill(index, *cell) for index in templates for cell in design.scored_cells(index)
    ]
    prompts = writer.prepare(items)
    writer.score(prompts)  # the first run of a length also checks it on the stock model
    ours, replies = timed(partial(writer.score, prompts))
    baselines = [_time_generate(writer, prompts)]
    if llama:
        baselines.append(_time_llama(llama, source.found.folder, prompts))
    for label, theirs, texts in chain(*baselines):
        yield {
            "baseline": label,
            "speedup": theirs / ours,
            "same_text": sum(one.text == two for one, two in zip(replies, texts, strict=True)),
            "replies": len(replies),
            "cut_off": sum(reply.cut_off for reply in replies),
            "seconds": ours,
            "baseline_seconds": theirs,
        }


def _time_generate(writer: Writer, prompts: Sequence[Tokens]) -> Iterator[Timing]:
    seconds = {}
    for size in _BATCHES:
        seconds[size], texts = timed(partial(_generate, writer, prompts, size))
        yield f"generate, batch {size}", seconds[size], texts
    if prefers_onednn():  # this tells the gain of the method from that of the faster products
        best = min(seconds, key=seconds.__getitem__)
        with fast_products(writer.model):
            found = timed(partial(_generate, writer, prompts, best))
        yield f"generate, batch {best}, oneDNN", *found


@torch.inference_mode()
def _generate(writer: Writer, prompts: Sequence[Tokens], size: int) -> list[str]:
    """Write as a user of transformers does, in left-padded batches of prompts of like length."""
    model, tokenizer, ordered = writer.model, writer.encoder.tokenizer, sorted(prompts, key=len)
    texts: dict[Tokens, str] = {}
    for start in range(0, len(ordered), size):
        batch = ordered[start : start + size]
        masks = [(1,) * len(prompt) for prompt in batch]
        tokens, mask = (padded(rows, 0, model.device, "left") for rows in (batch, masks))
        model.generation_config.max_new_tokens = _NEW_TOKENS
        rows = model.generate(tokens, attention_mask=mask)[:, tokens.shape[1] :]
        texts.update(
            zip(batch, tokenizer.batch_decode(rows, skip_special_tokens=True), strict=True)
        )
    return [texts[prompt] for prompt in prompts]


def _time_llama(program: Path, folder: Path, prompts: Sequence[Tokens]) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as scratch:
        for dtype, slots, flash in _SERVERS:
            if not (weights := Path(scratch, f"{dtype}.gguf")).exists():
                write_gguf(folder, weights, dtype)
            cache = _CACHE_TYPES[dtype]
            options = f"--parallel {slots} --ctx-size {1024 * slots} --flash-attn {flash}"
            options += f" --cache-type-k {cache} --cache-type-v {cache} --cache-ram 0"
            options += f" --threads {torch.get_num_threads()}"
            with llama_server(program, weights, options) as url, ThreadPoolExecutor(slots) as pool:
                found = timed(lambda: list(pool.map(partial(_complete, url), prompts)))
            yield f"llama-server, {dtype}, {slots} slots, flash attention {flash}", *found


def _complete(url: str, prompt: Tokens) -> str:
    """Ask the server, whose slots each keep their last prompt and reuse what the next shares."""
    request = {"prompt": prompt, "n_predict": _NEW_TOKENS, "cache_prompt": True}
    greedy = {"temperature": 0, "samplers": ["top_k"], "top_k": 1}
    response = requests.post(f"{url}/completion", json=request | greedy, timeout=600)
    response.raise_for_status()
    return response.json()["content"]
