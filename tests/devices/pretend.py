"""Pretend GPUs, named pretend:0 and pretend:1, whose values live in main memory.

They refuse what CUDA refuses: an operation on tensors of different devices, and `numpy()`. They
cannot show a kernel's speed, its rounding or its memory. Importing this module changes torch for
the whole process, so only checks.py does, and test_devices.py runs that in a process of its own.
"""

from contextlib import contextmanager
from unittest import mock

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as tree
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

KIND = "pretend"
FIRST, SECOND = f"{KIND}:0", f"{KIND}:1"
_setup_privateuseone_for_python_backend(KIND)

_ATEN = torch.ops.aten
_COPIES = {_ATEN.copy_, _ATEN._to_copy}
_INDEXING = {_ATEN.index, _ATEN.index_put, _ATEN.index_put_, _ATEN._index_put_impl_}


class DeviceMismatch(RuntimeError):
    pass


class OnDevice(torch.Tensor):
    """Says that it is on a pretend device, and keeps its values in the CPU tensor `held`."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held, device):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=device, **layout
        )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})

    def numpy(self, **_):
        raise TypeError(f"a tensor on {self.device} cannot become an array; use cpu() first")

    def tolist(self):
        return self.held.tolist()

    def untyped_storage(self):
        return self.held.untyped_storage()

    def __repr__(self):
        return f"OnDevice({self.held}, {self.device})"


def _tensors(values):
    return [each for each in tree.tree_leaves(values) if isinstance(each, torch.Tensor)]


def _check_devices(operation, args, kwargs):
    if operation.overloadpacket in _COPIES:
        return
    tensors = _tensors((args, kwargs))
    if operation.overloadpacket in _INDEXING:  # an index may be on the CPU, whatever it indexes
        indices = [each for each in _tensors(args[1]) if not each.is_cpu]
        tensors = [args[0], *indices, *_tensors(args[2:])]
    # A single number on the CPU goes with any device.
    devices = {str(each.device) for each in tensors if each.ndim or not each.is_cpu}
    if len(devices) > 1:
        raise DeviceMismatch(f"{operation} got tensors on {' and '.join(sorted(devices))}")


def _compute(operation, args, kwargs):
    given = [each for each in _tensors((args, kwargs)) if isinstance(each, OnDevice)]
    asked = kwargs.get("device")
    if not given and (asked is None or asked.type != KIND):
        return operation(*args, **kwargs)
    _check_devices(operation, args, kwargs)
    held_args, held_kwargs = tree.tree_map_only(OnDevice, lambda each: each.held, (args, kwargs))
    result = operation(*held_args, **held_kwargs | ({"device": "cpu"} if asked else {}))
    device = args[0].device if operation.overloadpacket is _ATEN.copy_ else asked or given[0].device
    if device.type != KIND:
        return result
    # An operation in place must return the very tensor that it changed.
    changed = {id(each.held): each for each in given if operation._schema.is_mutable}

    def on_device(held):
        is_new = id(held) not in changed
        return (
            OnDevice(held, torch.device(KIND, device.index or 0)) if is_new else changed[id(held)]
        )

    return tree.tree_map_only(torch.Tensor, on_device, result)


class _Operations(TorchDispatchMode):
    """Catches the operations that make a tensor from nothing, which `OnDevice` never sees."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})


class _Literals(TorchFunctionMode):
    """Turns Python's lists and numbers into tensors, which torch does below any dispatch mode."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if name in ("tensor", "as_tensor") and kwargs.get("device") and not _tensors(args[:1]):
            return function(*args, **kwargs | {"device": "cpu"}).to(kwargs["device"])
        if args and isinstance(target := args[0], OnDevice):
            if name == "new_tensor":
                return torch.tensor(args[1], **{"dtype": target.dtype} | kwargs).to(target.device)
            if name in ("__getitem__", "__setitem__"):
                values = [torch.as_tensor(each, dtype=target.dtype) for each in args[2:]]
                args = (target, _as_index(args[1]), *values)
        return function(*args, **kwargs)


def _as_index(index, is_outermost=True):
    if isinstance(index, tuple) and is_outermost:
        return tuple(_as_index(each, False) for each in index)
    if isinstance(index, np.ndarray):
        return torch.from_numpy(index.copy())
    return torch.tensor(index, dtype=int) if isinstance(index, list | tuple | range) else index


@contextmanager
def devices():
    """Make the pretend devices work. Nothing else of theirs does outside this context."""
    # A view of an `OnDevice` cannot be made in inference mode.
    as_no_grad = mock.patch.object(
        torch._C, "_InferenceMode", lambda is_on: torch.set_grad_enabled(not is_on)
    )
    with (
        as_no_grad,
        mock.patch.object(torch.accelerator, "empty_cache"),
        torch.autograd.set_multithreading_enabled(False),  # the modes hold for one thread
        _Literals(),
        _Operations(),
    ):
        yield
