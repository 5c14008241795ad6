"""Seeded draws that do not depend on input order, platform or library version."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def derive_seed(*parts: int | str) -> int:
    """Return a 32-bit seed for one purpose, as in `derive_seed(seed, "epoch", 2)`."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4], "big")


def shuffled(things: Iterable[T], key: Callable[[T], int | str], *seed: int | str) -> list[T]:
    """Shuffle by each thing's key, as in `shuffled(names, str, seed, "ties")`."""
    return sorted(things, key=lambda thing: (derive_seed(*seed, key(thing)), key(thing)))


def subset(things: Sequence[T], limit: int | None, *seed: int | str) -> list[T]:
    """Draw at most `limit` things, in their own order. A larger draw contains a smaller one."""
    return [things[i] for i in sorted(shuffled(range(len(things)), int, *seed)[:limit])]
