"""Choose the kernel and the precision of a model's matrix products.

The choice follows the kind of processor, never a timing, so a rerun gives the same bits.
"""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from namesake.hardware import processor
from namesake.models.local.devices import device_kind

logger = logging.getLogger(__name__)

_LEAST_WORK = 2**22  # multiplications, below which choosing a kernel costs more than it saves
_FEW_ROWS = 16  # fewer take about as long as so many, since the time goes to reading the weights
_NARROW = 128  # a layer with no more outputs is cheap, and may be a head or a router of experts
_HALVES = (torch.bfloat16, torch.float16)


@cache
def prefers_onednn() -> bool:
    """Return whether to use oneDNN. Torch's default, MKL, leaves AVX-512 idle on AMD's CPUs."""
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_wide and "AMD" in processor() and torch.backends.mkldnn.is_available()


def has_bfloat16(device: str) -> bool:
    """Return whether the hardware multiplies in bfloat16. Emulation is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    native = torch.cpu._is_avx512_bf16_supported if is_x86 else _arm_has_bfloat16
    return device == "cpu" and native()


def can_mix(model: Any) -> bool:
    """Return whether mixed precision gains anything on the model's device, and warn if not."""
    if not (is_native := has_bfloat16(device := device_kind(model))):
        logger.warning(
            "This %s has no bfloat16 arithmetic, so mixed precision would gain nothing. "
            "Running in float32.",
            "CPU" if device == "cpu" else "GPU",
        )
    return is_native


def fast_products(model: Any, mixed: bool = False) -> AbstractContextManager[Any]:
    """Return a context in which linear layers take the fastest product, in bfloat16 if `mixed`."""
    onednn = prefers_onednn() and device_kind(model) == "cpu"
    return (
        _Products(onednn, mixed, _vocabulary_weights(model)) if onednn or mixed else nullcontext()
    )


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Multiply with oneDNN, unless the weight or the bias has gaps in memory.

    oneDNN is 1,000 times slower on some columns of a matrix, as in GPT-2's joined projections,
    and it misreads a bias that has a stride.
    """
    is_dense = weight.is_contiguous() or weight.T.is_contiguous()
    if not is_dense or (bias is not None and not bias.is_contiguous()):
        return functional.linear(x, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return onednn_linear(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), slope, wanted = ctx.saved_tensors, outputs[0], ctx.needs_input_grad
        rows = slope.reshape(-1, slope.shape[-1])
        return (
            onednn_linear(slope, weight.T) if wanted[0] else None,
            onednn_linear(rows.T, x.reshape(len(rows), -1).T) if wanted[1] else None,
            rows.sum(dim=0) if wanted[2] else None,
        )


class _Products(TorchFunctionMode):
    def __init__(self, onednn: bool, mixed: bool, exact: set[int]) -> None:
        super().__init__()
        self.onednn, self.mixed, self.exact = onednn, mixed, exact

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        found = None
        if func is functional.linear and not kwargs:
            found = self._linear(*args)
        elif func is torch.addmm and not kwargs and args[0].ndim == 1:  # as in GPT-2's layers
            found = self._linear(args[1], args[2].T, args[0])
        return func(*args, **kwargs or {}) if found is None else found

    def _linear(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor | None:
        is_plain = type(weight) in (Tensor, torch.nn.Parameter) and weight.ndim == 2
        if not is_plain or {x.dtype, weight.dtype} != {torch.float32}:
            return None
        is_wide = len(weight) > _NARROW and weight.untyped_storage().data_ptr() not in self.exact
        if self.mixed and is_wide:
            product = functional.linear(x.bfloat16(), weight.bfloat16())
            return product.float() if bias is None else product + bias
        work = max(x.numel() * len(weight), _FEW_ROWS * weight.numel())
        if self.onednn and work >= _LEAST_WORK:
            linear = _OneDnnLinear.apply if torch.is_grad_enabled() else onednn_linear
            return linear(x, weight, bias)
        return None


class InFloat32(TorchFunctionMode):
    """Run a half-precision model's arithmetic in float32, widening one weight at a time."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        if name == "embedding":
            return func(*args, **kwargs or {}).float()
        # These read, or move, the weight itself.
        own = len(args) if name in ("__get__", "__set__", "__len__", "size") else name == "to"
        return func(
            *args[:own], *tree_map(_widened, args[own:]), **tree_map(_widened, kwargs or {})
        )


def _widened(value: Any) -> Any:
    if isinstance(value, torch.dtype) and value in _HALVES:
        return torch.float32
    return value.float() if isinstance(value, Tensor) and value.dtype in _HALVES else value


def _vocabulary_weights(model: Any) -> set[int]:
    """Return the addresses of the output embeddings, which must stay in float32.

    Logits run into the hundreds, where bfloat16 has steps of a half.
    """
    # A model of sentence-transformers holds the network that has them.
    heads = (getattr(each, "get_output_embeddings", lambda: None)() for each in model.modules())
    weights = (w for head in heads if isinstance(head, torch.nn.Module) for w in head.parameters())
    return {weight.untyped_storage().data_ptr() for weight in weights}


def _arm_has_bfloat16() -> bool:
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
