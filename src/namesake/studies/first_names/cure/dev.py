"""Score the baseline and the cure on the dev items."""

from pathlib import Path

from namesake.storage.formats import write_document
from namesake.studies.first_names.checkpoint import Checkpoint
from namesake.studies.first_names.training import load_examples


def score_dev(
    *, baseline: Path, cure: Path, dev: Path, outcomes: Path, token_budget: int | None = None
) -> None:
    """Record which dev items the baseline and the cure each answer rightly."""
    right = {}
    for arm, weights in (("baseline", baseline), ("cure", cure)):
        scorer = Checkpoint(weights=weights, model=arm).open_in_float32(token_budget)
        examples = load_examples(dev, scorer.encoder)
        scores = scorer.score([example.requests for example in examples])
        right[arm] = [int(s.argmax()) == e.label for s, e in zip(scores, examples, strict=True)]
    write_document(outcomes, "outcomes", right)
