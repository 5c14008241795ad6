"""Train an NLI model for one epoch, and choose the pairs that it sees."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from namesake.errors import NamesakeError
from namesake.seeding import subset
from namesake.settings import FineTuning
from namesake.storage.manifest import verify
from namesake.studies.conjnli.classifier import PairExample, new_classifier
from namesake.studies.conjnli.pairs import Pair, load_pairs
from namesake.studies.conjnli.predicate_aware import features_for, load_any, with_roles
from namesake.studies.conjnli.subsets import conjunctions
from namesake.training.epoch import EpochJob, run_epoch

Sampling = Literal["random", "conjunctive"]


def adversarial_rows(available: int, size: int | None, seed: int) -> list[int]:
    """Return the same rows in every epoch. A larger sample contains every smaller one."""
    if size is not None and size >= available:
        raise NamesakeError(
            f"conjnli.adversarial.curve has {size}, and there are {available} adversarial pairs; "
            "list only smaller amounts, since the adversarial model is the curve's last point"
        )
    return subset(range(available), size, seed, "curve")


def mnli_rows(
    mnli: Sequence[Pair], size: int, sampling: Sampling, seed: int, epoch: int
) -> list[int]:
    """Return a sample of MNLI's rows, drawn afresh for each epoch."""
    pool = [
        row
        for row, pair in enumerate(mnli)
        if sampling == "random" or conjunctions(pair.premise) or conjunctions(pair.hypothesis)
    ]
    if len(pool) < size:
        raise NamesakeError(
            f"{size} adversarial pairs need as many from MNLI, and a {sampling} sample can draw on "
            f"{len(pool)}; lower conjnli.data.adversarial.limit or raise that of mnli_train"
        )
    return subset(pool, size, seed, "mnli sample", epoch)


def train_classifier(
    job: EpochJob,
    settings: FineTuning,
    mnli: Path,
    mnli_features: Path | None = None,
    adversarial: Path | None = None,
    adversarial_features: Path | None = None,
    amount: int | None = None,
    mnli_sample: Sampling = "random",
) -> None:
    """Train one epoch on MNLI, or on adversarial pairs and as many from MNLI."""
    start, seed, epoch = job.start, job.seed, job.epoch
    if epoch == 1 and not adversarial:
        verify(start, "snapshot")
        model = new_classifier(start, seed)
        model = with_roles(model, mnli_features, seed) if mnli_features else model
    else:
        verify(start, "checkpoint")
        model = load_any(start)

    def encode(
        path: Path, pairs: list[Pair], rows: list[int], features: Path | None
    ) -> list[PairExample]:
        examples = model.encode([pairs[row] for row in rows], settings.max_length)
        if vectors := features_for(model, features, path):
            return [e._replace(features=vectors[r]) for e, r in zip(examples, rows, strict=True)]
        return examples

    general = load_pairs(mnli)
    rows, added = list(range(len(general))), []
    if adversarial:
        pairs = load_pairs(adversarial)
        chosen = adversarial_rows(len(pairs), amount, seed)
        added = encode(adversarial, pairs, chosen, adversarial_features)
        rows = mnli_rows(general, len(added), mnli_sample, seed, epoch)
    examples = encode(mnli, general, rows, mnli_features) + added

    facts = {
        "labels": model.labels,
        "mnli_pairs": len(rows),
        "adversarial_pairs": len(added),
        "truncated": sum(example.truncated for example in examples),
    }
    run_epoch(model, examples, job, settings, facts)
