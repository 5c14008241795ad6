"""Find each site in a stock model of any architecture, and edit what passes there."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers.masking_utils import eager_mask

from namesake.models.local.families import family_of, stock_layers
from namesake.models.local.passes.any_decoder import replaced_attention
from namesake.patching.forward.recorder import hooked
from namesake.patching.forward.traces import Place

# Names of the output projection, which reads the outputs of a layer's heads side by side.
_PROJECTION = re.compile(r"(?i).*(attn|attention).*\.(o_proj|out_proj|c_proj|dense|out_lin|wo|o)")


class Hook(NamedTuple):
    module: nn.Module
    call: int = 0  # which of the module's calls to edit, where layers share one module
    reads_input: bool = False  # edit the module's input, not its output
    heads: int = 0  # how many heads the width is split into

    @contextmanager
    def editing(self, edit: Callable[[Tensor], Tensor]) -> Iterator[None]:
        calls = count()

        def own(value: Tensor) -> Tensor:
            if next(calls) != self.call:
                return value
            if not self.heads:
                return edit(value)
            return edit(value.unflatten(-1, (self.heads, -1))).flatten(2)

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
    projections = [_output_projection(layer) for layer in layers]
    for index, (layer, projection) in enumerate(zip(layers, projections, strict=True)):
        call = layers[:index].count(layer)
        hooks["output", index] = Hook(layer, call)
        if projection and heads and all(projections):  # in a hybrid, some layers have no attention
            hooks["head_output", index] = Hook(projection, call, reads_input=True, heads=heads)
        if known_family:
            hooks["mlp", index] = Hook(family_of(model).neuron_module(layer))
    if known_family:
        hooks["embedding", 0] = Hook(model.get_input_embeddings())
    return hooks


def _output_projection(layer: nn.Module) -> nn.Module | None:
    named = ((name, each) for name, each in layer.named_modules() if "linear_attn" not in name)
    return next((each for name, each in named if _PROJECTION.fullmatch(name)), None)


def weights_hooked(
    model: Any, layers: Sequence[int], edit: Callable[[Place, Tensor], Tensor]
) -> AbstractContextManager[None]:
    """Pass a known family's attention weights, as [batch, query, head, key], through `edit`."""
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

    return replaced_attention(model.config, "namesake", attention, eager_mask)
