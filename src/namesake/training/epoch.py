"""One epoch of a fine-tuning run: from the last checkpoint and optimiser state to the next."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor

from namesake.hardware import describe_environment
from namesake.settings import FineTuning
from namesake.training import checkpoints, trainer

logger = logging.getLogger(__name__)


class EpochFiles(NamedTuple):
    start: Path
    checkpoint: Path
    optimizer_in: Path | None  # None in a run's first epoch
    optimizer_out: Path


def run_epoch(
    module: Any,
    examples: Sequence[trainer.Example],
    files: EpochFiles,
    settings: FineTuning,
    seed: int,
    epoch: int,
    facts: dict[str, Any],
    summed_loss: Callable[[Tensor, Sequence[Any]], Tensor] = trainer.class_loss,
) -> None:
    """`module` has a `tokenizer` and `save_pretrained`. `facts` go into the checkpoint's record."""
    accelerator = trainer.start_accelerator(settings)
    optimizer = trainer.new_optimizer(module.to(accelerator.device), settings)
    if files.optimizer_in:
        checkpoints.restore_optimizer(files.optimizer_in, optimizer, accelerator, files.start)
    prepared, optimizer = accelerator.prepare(module, optimizer)
    loss = trainer.train_epoch(
        accelerator,
        prepared,
        optimizer,
        examples,
        settings,
        seed,
        epoch,
        summed_loss=summed_loss,
        schedule=trainer.linear_decay(settings.epochs, settings.warmup),
    )
    if accelerator.is_main_process:
        logger.info("epoch %d: mean loss %.3f on %d examples", epoch, loss, len(examples))
        record = {"epoch": epoch, "head": "trained", "seed": seed, "train_loss": loss, **facts}
        record |= {"settings": settings.model_dump(), "environment": describe_environment()}
        record |= {"processes": accelerator.num_processes, "precision": accelerator.mixed_precision}
        checkpoints.save_checkpoint(files.checkpoint, module, module.tokenizer, **record)
        checkpoints.save_optimizer(files.optimizer_out, optimizer, accelerator, files.checkpoint)
    accelerator.end_training()


def infer(
    module: Any, examples: Sequence[trainer.Example], read: Callable[[Tensor], Any], name: str
) -> list[Any]:
    """`trainer.infer` for a job that trains nothing."""
    accelerator = trainer.start_accelerator(FineTuning(mixed_precision="no"))
    return trainer.infer(accelerator, module.to(accelerator.device), examples, read, name)
