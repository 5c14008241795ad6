"""Which pairs an epoch of adversarial fine-tuning sees."""

from collections.abc import Sequence
from typing import Literal

from namesake.errors import NamesakeError
from namesake.seeding import subset
from namesake.studies.conjnli.pairs import Pair
from namesake.studies.conjnli.subsets import conjunctions

Sampling = Literal["random", "conjunctive"]


def adversarial_rows(available: int, size: int | None, seed: int) -> list[int]:
    """The same in every epoch. A larger size holds the rows of a smaller."""
    if size is not None and size >= available:
        raise NamesakeError(
            f"conjnli.adversarial.curve has {size}, and there are {available} adversarial pairs; "
            "list only smaller amounts, since the adversarial model is the curve's last point"
        )
    return subset(range(available), size, seed, "curve")


def mnli_rows(
    mnli: Sequence[Pair], size: int, sampling: Sampling, seed: int, epoch: int
) -> list[int]:
    """A sample drawn afresh for the epoch."""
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
