"""Run the mediation benchmark in TransformerLens, with a batch of patches in each pass."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import Tensor

from namesake.errors import NamesakeError
from namesake.patching.mediators import Mediator, Patch
from namesake.patching.pairs.runs import CHANGED, ORIGINAL, Pair

_HOOKS = {
    "embedding": "embed.hook_out",
    "mlp": "blocks.{}.mlp.hook_out",
    "head": "blocks.{}.attn.hook_pattern",
}
_BATCHES = {"neurons": 256, "heads": 48}


def transformer_lens(source: str, device: str) -> dict[str, tuple[str, Callable[..., np.ndarray]]]:
    """Return a label and a baseline for neurons, and the same for heads."""
    try:
        from transformer_lens import TransformerBridge
    except ImportError:
        raise NamesakeError("--peer needs `pip install 'transformer-lens>=4'`") from None
    lens = TransformerBridge.boot_transformers(source, device=device).eval()
    name = f"TransformerLens {version('transformer-lens')}"
    return {
        kind: (f"{name}, batch {size}", partial(_log_y, lens, size))
        for kind, size in _BATCHES.items()
    }


@torch.no_grad()
def _log_y(lens: Any, size: int, pair: Pair, patches: Sequence[Patch]) -> np.ndarray:
    response = pair.response
    means = np.zeros((2, len(patches)))
    for rows in set(pair.sequences):
        tokens = torch.from_numpy(pair.inputs[:, rows, 0]).to(lens.cfg.device)
        _, cache = lens.run_with_cache(tokens[CHANGED, None])
        for start in range(0, len(patches), size):
            batch = [mediator for (mediator,) in patches[start : start + size]]
            edit = partial(
                _edit, batch, cache, np.flatnonzero(pair.patched_rows(batch[0])[list(rows)])
            )
            hooks = [(name, edit) for name in set(map(_hook_name, batch))]
            logits = lens.run_with_hooks(tokens[ORIGINAL].expand(len(batch), -1), fwd_hooks=hooks)
            for option, targets in enumerate(response.targets):
                if pair.sequences[option] == rows:
                    ending = logits[:, -len(targets) :].log_softmax(dim=2)
                    mean = ending[:, range(len(targets)), targets].mean(dim=1)
                    means[option, start : start + size] = mean.cpu().numpy()
    return means[0] - means[1]


def _hook_name(mediator: Mediator) -> str:
    return _HOOKS[mediator.site].format(mediator.layer)


def _edit(batch: list[Mediator], cache: Any, rows: np.ndarray, value: Tensor, hook: Any) -> Tensor:
    value, donor = value.clone(), cache[hook.name][0]
    for index, mediator in enumerate(batch):
        if _hook_name(mediator) == hook.name:
            place: Any = (
                (mediator.units, rows) if mediator.site == "head" else (rows, mediator.units)
            )
            value[index][place] = donor[place]
    return value
