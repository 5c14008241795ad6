"""Where a stock model of any architecture has each site, and hooks that edit what passes there."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

from namesake.models.local.families import family_of, stock_layers
from namesake.patching.forward.recorder import hooked
from namesake.patching.forward.traces import Place

_ATTENTION = "namesake"
# What mixes a layer's heads, and so reads their outputs side by side.
_MIXER = re.compile(r"(?i).*(attn|attention).*\.(o_proj|out_proj|c_proj|dense|out_lin|wo|o)")


class Hook(NamedTuple):
    module: nn.Module
    call: int = 0  # where layers share one module
    reads_input: bool = False
    heads: int = 0  # into which the width is split

    @contextmanager
    def editing(self, edit: Callable[[Tensor], Tensor]) -> Iterator[None]:
        calls = count()

        def own(value: Tensor) -> Tensor:
            if next(calls) != self.call:
                return value
            return (
                edit(value.unflatten(-1, (self.heads, -1))).flatten(2)
                if self.heads
                else edit(value)
            )

        def before(_module: nn.Module, args: tuple, named: dict) -> tuple[tuple, dict]:
            if args:
                return (own(args[0]), *args[1:]), named
            return args, named | {"hidden_states": own(named["hidden_states"])}

        module = self.module
        with (
            module.register_forward_pre_hook(before, with_kwargs=True)
            if self.reads_input
            else hooked(module, own)
        ):
            yield


def find_hooks(model: Any, heads: int, known_family: bool) -> dict[Place, Hook]:
    layers = stock_layers(model)
    hooks = {("input", 0): Hook(layers[0], reads_input=True)}
    mixers = [_mixer(layer) for layer in layers]
    for index, (layer, mixer) in enumerate(zip(layers, mixers, strict=True)):
        call = layers[:index].count(layer)
        hooks["output", index] = Hook(layer, call)
        if mixer and heads and all(mixers):  # in a hybrid, some layers have no attention
            hooks["head_output", index] = Hook(mixer, call, reads_input=True, heads=heads)
        if known_family:
            hooks["mlp", index] = Hook(family_of(model).neuron_module(layer))
    return hooks | ({("embedding", 0): Hook(model.get_input_embeddings())} if known_family else {})


def _mixer(layer: nn.Module) -> nn.Module | None:
    named = ((name, each) for name, each in layer.named_modules() if "linear_attn" not in name)
    return next((each for name, each in named if _MIXER.fullmatch(name)), None)


@contextmanager
def weights_hooked(
    model: Any, layers: Sequence[int], edit: Callable[[Place, Tensor], Tensor]
) -> Iterator[None]:
    """Of a known family. `edit` meets attention weights as [batch, query, head, key]."""
    calls = count()

    def attention(
        module: Any, query: Tensor, key: Tensor, value: Tensor, *args: Any, **kw: Any
    ) -> Any:
        eager = sys.modules[type(module).__module__].eager_attention_forward
        output, weights = eager(module, query, key, value, *args, **kw)
        if (layer := next(calls)) in layers:
            weights = edit(("head", layer), weights.transpose(1, 2)).transpose(1, 2)
            value = value.repeat_interleave(query.shape[1] // value.shape[1], dim=1)
            output = (weights @ value).transpose(1, 2)
        return output, weights

    AttentionInterface.register(_ATTENTION, attention)
    AttentionMaskInterface.register(_ATTENTION, eager_mask)
    own = model.config._attn_implementation
    model.config._attn_implementation = _ATTENTION
    try:
        yield
    finally:
        model.config._attn_implementation = own
