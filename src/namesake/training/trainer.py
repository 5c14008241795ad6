"""One epoch of training, and one evaluation, on any number of processes."""

import os
from collections.abc import Sequence
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import nn

from namesake.errors import NamesakeError
from namesake.progress import progress_bar
from namesake.seeding import derive_seed
from namesake.training.choice_task import Example
from namesake.training.order import epoch_batches
from namesake.training.settings import EpochSettings

_EVALUATION_BATCH = 16


def start_accelerator(settings: EpochSettings) -> Accelerator:
    precision = "no"
    if torch.cuda.is_available():
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # for repeatable sums
        torch.use_deterministic_algorithms(True)
        if settings.mixed_precision == "auto":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            precision = "bf16" if native else "fp16"
    return Accelerator(mixed_precision=precision, cpu=not torch.cuda.is_available())


def new_optimizer(module: nn.Module, settings: EpochSettings) -> torch.optim.Optimizer:
    groups: list[dict[str, Any]] = [
        {"params": [p for p in module.parameters() if p.ndim > 1]},
        {"params": [p for p in module.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(
        groups, lr=settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )


def train_epoch(
    accelerator: Accelerator,
    module: nn.Module,
    optimizer: torch.optim.Optimizer,
    examples: Sequence[Example],
    settings: EpochSettings,
    seed: int,
    epoch: int,
) -> float:
    """Train a prepared module in place, and return the mean loss."""
    rank, processes = accelerator.process_index, accelerator.num_processes
    torch.manual_seed(derive_seed(seed, "dropout", epoch, rank))
    module.train()
    total = torch.zeros((), device=accelerator.device)
    lengths = [example.length for example in examples]
    with progress_bar(f"epoch {epoch}", len(examples), show=rank == 0) as bar:
        for indices in epoch_batches(lengths, settings.batch_size, seed, epoch):
            share = indices[rank::processes]
            # A process with no share must still join the gradient exchange, at no weight.
            batch = [examples[i] for i in share or indices[:1]]
            labels = torch.tensor([example.label for example in batch], device=accelerator.device)
            loss = nn.functional.cross_entropy(module(batch), labels, reduction="sum") * bool(share)
            # Gradients are averaged over processes, so this gives the whole batch's mean.
            accelerator.backward(loss * processes / len(indices))
            if settings.max_grad_norm is not None:
                accelerator.clip_grad_norm_(module.parameters(), settings.max_grad_norm)
            optimizer.step()
            optimizer.zero_grad()
            total += loss.detach()
            bar.update(len(indices))
    mean = accelerator.reduce(total, "sum") / len(examples)
    if not mean.isfinite():
        raise NamesakeError(f"the loss in epoch {epoch} is {mean.item()}; lower the learning rate")
    return mean.item()


def evaluate(
    accelerator: Accelerator, module: nn.Module, examples: Sequence[Example]
) -> list[bool]:
    """Whether each example is answered rightly. Each runs on one process alone, in float32."""
    module = accelerator.unwrap_model(module, keep_fp32_wrapper=False).eval()
    order = sorted(range(len(examples)), key=lambda i: examples[i].length)
    share = order[accelerator.process_index :: accelerator.num_processes]
    outcomes = []
    with torch.no_grad(), progress_bar("dev", len(share), show=accelerator.is_main_process) as bar:
        for start in range(0, len(share), _EVALUATION_BATCH):
            indices = share[start : start + _EVALUATION_BATCH]
            predictions = module([examples[i] for i in indices]).argmax(dim=1).tolist()
            outcomes += [
                (i, p == examples[i].label) for i, p in zip(indices, predictions, strict=True)
            ]
            bar.update(len(indices))
    return [right for _, right in sorted(gather_object(outcomes))]
