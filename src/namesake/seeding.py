"""Seeded draws that do not depend on input order, platform or library version."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def derive_seed(*parts: int | str) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4], "big")


def shuffled(things: Iterable[T], key: Callable[[T], int | str], *seed: int | str) -> list[T]:
    return sorted(things, key=lambda thing: (derive_seed(*seed, key(thing)), key(thing)))


def subset(things: Sequence[T], limit: int | None, *seed: int | str) -> list[T]:
    """At most `limit` things, in their own order. A larger limit keeps those of a smaller."""
    return [things[i] for i in sorted(shuffled(range(len(things)), int, *seed)[:limit])]
