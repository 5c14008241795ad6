"""The order of an epoch, derived from the seed so that a rerun repeats it."""

from collections.abc import Sequence

from namesake.seeding import shuffled

# Lengths are sorted within pools of this many batches, so batches still differ between epochs.
_POOL = 50


def epoch_batches(
    lengths: Sequence[int], batch_size: int, seed: int, epoch: int
) -> list[list[int]]:
    """Every example's index once, in shuffled batches of similar length."""
    order = shuffled(range(len(lengths)), int, seed, "examples", epoch)
    batches = []
    for start in range(0, len(order), batch_size * _POOL):
        pool = sorted(order[start : start + batch_size * _POOL], key=lengths.__getitem__)
        batches += [pool[i : i + batch_size] for i in range(0, len(pool), batch_size)]
    return shuffled(batches, min, seed, "batches", epoch)
