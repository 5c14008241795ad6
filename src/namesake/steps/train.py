"""Make one checkpoint: epoch 0 from the pretrained model, any other from the epoch before."""

import logging
from pathlib import Path

from namesake.hardware import describe_environment
from namesake.models.loading import load_model, load_with_new_head
from namesake.storage.manifest import verify
from namesake.studies.first_names.training import ChoiceLogits, load_examples
from namesake.training import checkpoints, trainer
from namesake.training.settings import EpochSettings

logger = logging.getLogger(__name__)


def run(
    *,
    start: Path,
    dev: Path,
    checkpoint: Path,
    epoch: int,
    seed: int,
    train: Path | None = None,
    settings: EpochSettings = EpochSettings(),  # noqa: B008 (frozen)
    optimizer_in: Path | None = None,
    optimizer_out: Path | None = None,
) -> None:
    accelerator = trainer.start_accelerator(settings)
    verify(start, "checkpoint" if epoch else "snapshot")
    model, encoder = load_model(start) if epoch else load_with_new_head(start, seed)
    module = ChoiceLogits(model).to(accelerator.device)
    dev_examples = load_examples(dev, encoder)

    loss = None
    if train:
        optimizer = trainer.new_optimizer(module, settings)
        if optimizer_in:
            checkpoints.restore_optimizer(optimizer_in, optimizer, accelerator, start)
        module, optimizer = accelerator.prepare(module, optimizer)
        examples = load_examples(train, encoder)
        loss = trainer.train_epoch(accelerator, module, optimizer, examples, settings, seed, epoch)
    outcomes = trainer.evaluate(accelerator, module, dev_examples)

    if accelerator.is_main_process:
        logger.info("epoch %d: dev accuracy %.3f", epoch, sum(outcomes) / len(outcomes))
        checkpoints.save_checkpoint(
            checkpoint,
            model,
            encoder.tokenizer,
            epoch=epoch,
            head="trained" if epoch else "seeded random",
            seed=seed,
            settings=settings.model_dump() if train else None,
            train_loss=loss,
            dev_correct=sum(outcomes),
            dev_total=len(outcomes),
            dev_chance=sum(1 / len(e.requests) for e in dev_examples) / len(dev_examples),
            processes=accelerator.num_processes,
            precision=accelerator.mixed_precision,
            environment=describe_environment(),
        )
        if optimizer_out:
            checkpoints.save_optimizer(optimizer_out, optimizer, accelerator, checkpoint)
    accelerator.end_training()
