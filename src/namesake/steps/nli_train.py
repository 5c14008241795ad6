"""One epoch of an NLI model: on MNLI, or on adversarial pairs and as many from MNLI."""

from pathlib import Path

from namesake.nli.examples import PairExample
from namesake.nli.settings import FineTuning
from namesake.storage.manifest import verify
from namesake.studies.conjnli.classifier import new_classifier
from namesake.studies.conjnli.pairs import Pair, load_pairs
from namesake.studies.conjnli.predicate_aware import features_for, load_any, with_roles
from namesake.studies.conjnli.training import Sampling, adversarial_rows, mnli_rows
from namesake.training.epoch import EpochFiles, run_epoch


def run(
    *,
    start: Path,
    mnli: Path,
    checkpoint: Path,
    optimizer_out: Path,
    settings: FineTuning,
    seed: int,
    epoch: int,
    optimizer_in: Path | None = None,
    mnli_features: Path | None = None,
    adversarial: Path | None = None,
    adversarial_features: Path | None = None,
    amount: int | None = None,
    mnli_sample: Sampling = "random",
) -> None:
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
    files = EpochFiles(start, checkpoint, optimizer_in, optimizer_out)
    run_epoch(model, examples, files, settings, seed, epoch, facts)
