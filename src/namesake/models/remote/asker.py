"""The back end for a model that is asked one item at a time, with many requests in flight."""

import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.protocol import Abilities, Kind, Output, Traits
from namesake.models.remote.store import ReplyStore, key_of
from namesake.storage.formats import Record

_GRACE = 0.5  # seconds that replies in flight may still take after an interrupt


def abilities_for(asked: Kind | None) -> Abilities:
    """Return what a server or a function is taken to be. Only the user's task can tell."""
    if asked == "tag":
        return Abilities("tagger")
    is_scorer = asked in ("classify", "rank")
    return Abilities("classifier", ("score",)) if is_scorer else Abilities("other")


class Prompt(NamedTuple):
    source: Item | Callable[[], Item]  # the item, or what makes it whenever it is needed
    key: str  # of its reply in the store

    @property
    def item(self) -> Item:
        return self.source if isinstance(self.source, Item) else self.source()

    def repeated(self) -> "Prompt":
        """Return the same request under another key, so that its reply is stored apart."""
        return self._replace(key=key_of(self.key, "again"))


class Budget:
    """Counts every request, be it a probe or another try, and holds all threads to one stop."""

    def __init__(self, most: int | None) -> None:
        self.most, self.spent = most, 0
        self.stopped = threading.Event()
        self._lock = threading.Lock()

    def spend(self) -> None:
        with self._lock:
            if self.spent == self.most:
                raise NamesakeError(f"--max-requests {self.most} is used up, with other tries")
            self.spent += 1

    def check(self, wanted: int) -> None:
        if self.most is not None and self.spent + wanted > self.most:
            raise NamesakeError(
                f"this audit needs {self.spent + wanted:,} requests, and --max-requests is "
                f"{self.most:,}. Raise it, with room for other tries, or ask less with --limit, "
                "--k or --share"
            )


class Asker(ABC):
    """A model whose replies are stored as they come, so that none is asked for twice."""

    chunk_size, can_refine = 4096, False
    traits: Traits
    is_checked = False  # against the replies that earlier runs stored

    def __init__(self, identity: Record, store: ReplyStore, budget: Budget, concurrency: int):
        self.identity, self.store = identity, store
        self.budget, self.concurrency = budget, concurrency

    @abstractmethod
    def request(self, item: Item) -> Record: ...

    @abstractmethod
    def send(self, item: Item) -> Record:
        """Return the reply as it is to be stored. Each try spends from the budget."""

    @abstractmethod
    def read(self, item: Item, reply: Record) -> Output: ...

    @abstractmethod
    def show(self, item: Item) -> dict[str, str]: ...

    def prepare(self, items: Sequence[Item]) -> list[Prompt]:
        return [Prompt(item, self._key(item)) for item in items]

    def prepare_lazily(self, makers: Iterable[Callable[[], Item]]) -> list[Prompt]:
        """Return prompts that hold no text. Each maker must always give the same item."""
        return [Prompt(make, self._key(make())) for make in makers]

    def _key(self, item: Item) -> str:
        return key_of(self.identity, self.request(item))

    def score(
        self, prompts: Sequence[Prompt], advance: Callable[[int], object] = int
    ) -> list[Output]:
        self.fetch(self.unanswered(prompts))
        advance(len(prompts))
        return list(map(self.read, (each.item for each in prompts), self.replies(prompts)))

    def replies(self, prompts: Iterable[Prompt]) -> Iterator[Record]:
        return self.store.read(each.key for each in prompts)

    refine = score

    def resample(self, prompts: Sequence[Prompt]) -> list[Output]:
        return self.score([each.repeated() for each in prompts])

    def unanswered(self, prompts: Sequence[Prompt]) -> list[Prompt]:
        return list({p.key: p for p in prompts if p.key not in self.store}.values())

    def fetch(self, prompts: Sequence[Prompt], advance: Callable[[int], object] = int) -> None:
        """Send the prompts in order. After a failure, those in flight are still stored."""
        waiting, lock = iter(prompts), threading.Lock()

        def work() -> None:
            while not self.budget.stopped.is_set():
                with lock:
                    if not (prompt := next(waiting, None)):
                        return
                self.keep(prompt, self.send(prompt.item))
                with lock:
                    advance(1)

        if self.concurrency == 1:  # a user's function may be bound to its thread
            return work()
        failures: list[BaseException] = []

        def work_until_failure() -> None:
            try:
                work()
            except BaseException as failure:
                failures.append(failure)
                self.budget.stopped.set()

        # A pool's threads would hold the process open for as long as a server is silent.
        count = min(self.concurrency, len(prompts))
        threads = [threading.Thread(target=work_until_failure, daemon=True) for _ in range(count)]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        except KeyboardInterrupt:
            self.budget.stopped.set()
            deadline = time.monotonic() + _GRACE
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(max(deadline - time.monotonic(), 0))
            raise
        if failures:
            raise failures[0]
        return None

    def resend(self, prompts: Sequence[Prompt]) -> list[Prompt]:
        """Ask these again, and return them under the keys of their new replies."""
        mark = self.store.count
        again = [each._replace(key=key_of(each.key, "resent", mark)) for each in prompts]
        self.budget.check(len(again))
        self.fetch(again)
        return again

    def order_of(self, prompts: Sequence[Prompt]) -> list[int]:
        """Return, for each prompt, a number that is higher the later its reply came."""
        return [self.store.place_of(each.key) for each in prompts]

    def keep(self, prompt: Prompt, reply: Record) -> None:
        self.store.add(prompt.key, reply | {"at": datetime.now(UTC).isoformat(timespec="seconds")})

    def account(self, prompts: Sequence[Prompt]) -> Record:
        """Return what these prompts' replies cost, when they came, and who gave them."""
        keys = sorted({each.key for each in prompts}, key=self.store.place_of)
        times: set[str] = set()
        used: dict[str, list[int]] = {}
        models: Counter[str] = Counter()
        providers: Counter[str] = Counter()
        fingerprints: dict[str, list[int]] = {}  # each one's count, and its first and last place
        for place, reply in enumerate(self.store.read(keys)):
            times.add(reply["at"])
            if tokens := reply.get("tokens"):
                used[reply["key"]] = tokens
            if model := reply.get("model"):
                models[model] += 1
            if provider := reply.get("provider"):
                providers[provider] += 1
            if fingerprint := reply.get("fingerprint"):
                count, first, _ = fingerprints.get(fingerprint, [0, place, place])
                fingerprints[fingerprint] = [count + 1, first, place]
        return {
            "requests": len(keys),
            "tokens": [sum(each) for each in zip(*used.values(), strict=True)],  # read, and written
            "uncounted": len(keys) - len(used),
            "between": [min(times), max(times)],
            "answered_as": dict(models.most_common()),
            "providers": dict(providers),
            "fingerprints": fingerprints,
            **self.signs_in_counts(prompts, used),
        }

    def signs_in_counts(self, prompts: Sequence[Prompt], used: Mapping[str, list[int]]) -> Record:
        """Return what the tokens that each key's reply `used` add to the account."""
        return {}
