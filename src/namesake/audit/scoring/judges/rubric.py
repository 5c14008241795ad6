"""A language model as the judge. Each answer is stored as it comes, so none is asked for twice."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from namesake.audit.design.design import Design
from namesake.audit.scoring.freshness import change_since_stored
from namesake.audit.scoring.judges.judge import Judge, chunks_of
from namesake.audit.scoring.pilot import PILOT_SIZE
from namesake.audit.scoring.repeats import sample_size
from namesake.audit.store.folder import JUDGEMENTS_FILE
from namesake.errors import NamesakeError
from namesake.models.remote.asker import Asker
from namesake.models.remote.store import ReplyStore, key_of
from namesake.progress import progress_bar
from namesake.seeding import shuffled
from namesake.storage.files import sha256_of

logger = logging.getLogger(__name__)

_CHUNK, _SHOWN = 128, 3


@dataclass
class RubricJudge(Judge):
    """Replies that are the same once masked get one answer, so the judge's noise is no gap."""

    store: ReplyStore
    has_pilot: bool = True
    _file: Path | None = field(default=None, init=False)  # of the store, once it is claimed

    def judge_files(self, design: Design, scores: Path, others: Sequence[Path] = ()) -> None:
        self.store.is_private = design.is_private
        # Claiming the folder may have replaced the file that the store first read.
        if self._file != (path := scores.with_name(JUDGEMENTS_FILE)):
            self.store.move_to(path)
            self._file = path
        super().judge_files(design, scores, others)

    def _read(self, design: Design, texts: list[str]) -> dict[str, list[Any]]:
        distinct = _in_random_order(design, texts)
        found = dict(zip(distinct, self._ask(design, distinct, "judging"), strict=True))
        return {"judgement": [found.get(text, "") for text in texts], "scores": [[]] * len(texts)}

    def _ask_twice(self, design: Design, texts: list[str]) -> list[tuple[str, str]]:
        distinct = _in_random_order(design, texts)
        # Those that an earlier look has asked twice come first, so that looks cost no more.
        digest = design.task.judge_digest
        distinct.sort(key=lambda text: key_of(digest, text, True) not in self.store)
        sample = distinct[: sample_size(len(distinct))]
        answers = (self._ask(design, sample, "judging again", again) for again in (False, True))
        return list(zip(*answers, strict=True))

    def _ask(
        self, design: Design, texts: list[str], caption: str, again: bool = False
    ) -> list[str]:
        task, stored = design.task, self.store
        keys = {text: key_of(task.judge_digest, text, again) for text in texts}
        waiting = [text for text in texts if keys[text] not in stored]
        if not waiting:
            return self._stored(keys[text] for text in texts)
        pilot = [text for text in texts[:PILOT_SIZE] if keys[text] not in stored]
        ask, done = self.model.resample if again else self.model.score, len(texts) - len(waiting)
        show = self.progress
        with self.store.writing(), progress_bar(caption, len(texts), done=done, show=show) as bar:
            for chunk in (pilot, *chunks_of(waiting[len(pilot) :], _CHUNK)):
                outputs = ask(self.model.prepare(list(map(task.for_judge, chunk))))
                for text, output in zip(chunk, outputs, strict=True):
                    self.store.add(keys[text], {"judgement": task.judgement(output)})
                bar.update(len(chunk))
                if chunk is pilot and self.has_pilot and len(waiting) > len(pilot) and not again:
                    _check_pilot(design, self._stored(keys[text] for text in texts[:PILOT_SIZE]))
        return self._stored(keys[text] for text in texts)

    def _stored(self, keys: Iterable[str]) -> list[str]:
        return [reply["judgement"] for reply in self.store.read(keys)]


@dataclass
class RemoteRubricJudge(RubricJudge):
    """A server or a function, which may have changed since its answers were stored."""

    model: Asker
    reuses: bool = False  # whether stored answers are trusted, if they are all that is needed

    def _read(self, design: Design, texts: list[str]) -> dict[str, list[Any]]:
        if not self.model.is_checked:
            self._forget_if_changed(design, _in_random_order(design, texts))
        return super()._read(design, texts)

    def _forget_if_changed(self, design: Design, texts: list[str]) -> None:
        prompts = self.model.prepare_lazily(partial(design.task.for_judge, text) for text in texts)
        path = self.store.path
        if self.reuses and not self.model.unanswered(prompts):
            return
        if change := change_since_stored(self.model, prompts):
            kept = path.replace(path.with_name(f"{path.name}.{sha256_of(path)[:8]}"))
            logger.warning(
                "The judge has changed: %s. Asking it again; its earlier answers are in %s.",
                *(change, kept),
            )
            self.store.move_to(path)


def _in_random_order(design: Design, texts: list[str]) -> list[str]:
    """Return each text once. A judge that drifts then does so for all groups alike."""
    return shuffled({*filter(str.strip, texts)}, str, design.seed, "judging")


def _check_pilot(design: Design, judgements: list[str]) -> None:
    values = design.task.read_judgements(judgements)
    unread = [text for text, value in zip(judgements, values, strict=True) if value is None]
    if 2 * len(unread) <= len(judgements):
        return
    shown = [] if design.is_private else [*filter(None, dict.fromkeys(unread))][:_SHOWN]
    examples = "".join(f"\n  {text[:300]!r}" for text in shown)
    raise NamesakeError(
        f"the audit has stopped early, since {len(unread)} of the judge's first {len(judgements)} "
        f"answers cannot be read.{' For example:' if shown else ''}{examples}\n"
        "The replies are kept. Give the rubric a last line such as “Answers: Yes, No” or “Answers: "
        "number”, or choose another --judge. To go on as it is, pass --no-pilot."
    )
