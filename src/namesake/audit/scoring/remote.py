"""Score a design with a served model or a function, and ask a sample of it twice."""

import logging
from dataclasses import replace
from pathlib import Path

from namesake.audit.design.design import Design
from namesake.audit.scoring.drift import change_since_stored
from namesake.audit.scoring.driver import look_facts, score_chunks, scores_table, scoring_facts
from namesake.audit.store.folder import REPEATS_FILE, REPLIES_FILE, set_aside
from namesake.audit.store.scores import Scored, write_scores
from namesake.errors import NamesakeError
from namesake.models.remote.asker import Asker, Prompt
from namesake.progress import progress_bar
from namesake.seeding import shuffled, subset

logger = logging.getLogger(__name__)

_FEWEST_REPEATS, _MOST_REPEATS, _SHARE_REPEATED = 20, 200, 0.05


def read_from_text(design: Design) -> Design:
    """For a model that turns out to give text, where choices were to have probabilities."""
    task = design.task
    if task.kind in ("choice", "rating"):
        return design.changed(task=replace(task, read=task.kind))
    return design


def start_afresh_if_changed(model: Asker, design: Design, folder: Path) -> None:
    """Replies that another run stored stand only if the system still gives them."""
    if change := change_since_stored(model, _prompts(model, design)):
        kept = set_aside(folder)
        logger.warning(
            "The system has changed: %s. Asking everything again; the earlier replies are in %s.",
            *(change, kept),
        )
        model.store.move_to(folder / REPLIES_FILE)


def _prompts(model: Asker, design: Design) -> list[Prompt]:
    indices = range(len(design.templates))
    return model.prepare(
        [design.fill(i, *cell) for i in indices for cell in design.scored_cells(i)]
    )


def ask_all(
    model: Asker, design: Design, label: str, scores: Path, progress: bool, first: Design
) -> None:
    """The repeats are drawn from the `first` look, so that later ones pay for no more."""
    everything, prompts = range(len(design.templates)), _prompts(model, design)
    cells = [(index, cell) for index in everything for cell in first.scored_cells(index)]
    count = min(max(round(_SHARE_REPEATED * len(cells)), _FEWEST_REPEATS), _MOST_REPEATS)
    again = [cells[place] for place in subset(range(len(cells)), count, design.seed, "repeats")]
    repeats = [each.repeated() for each in model.prepare([design.fill(i, *c) for i, c in again])]
    # A model that drifts, or a server under changing load, then does so for all groups alike.
    order = shuffled(range(len(prompts) + len(repeats)), int, design.seed, "requests")
    both = [*prompts, *repeats]
    waiting = model.unanswered([both[place] for place in order])
    total = len({prompt.key for prompt in both})
    if waiting and not model.is_checked and (change := change_since_stored(model, prompts)):
        raise NamesakeError(
            f"the stored replies are too few, and the system has changed since: {change}. "
            "Leave out --reuse-replies"
        )
    logger.info(
        "%s requests, of which %d repeat others to measure noise; %s are still to send.",
        *(f"{total:,}", len(repeats), f"{len(waiting):,}"),
    )
    with model.store.writing():
        model.budget.check(len(waiting))
        try:
            with progress_bar("asking", total, done=total - len(waiting), show=progress) as bar:
                model.fetch(waiting, bar.update)
        except NamesakeError as error:
            kept = total - len(model.unanswered(both))
            raise NamesakeError(
                f"{error}.\n{kept:,} of {total:,} replies are stored, and the same command goes on "
                "from them."
            ) from error.__cause__
    facts = scoring_facts(model, label, 0, None) | look_facts(design)
    facts |= {"prompt": model.show(prompts[0].item), "account": model.account(both)}
    rows = scores_table(model, design, label, 0, again, model.score(repeats))
    write_scores(scores.with_name(REPEATS_FILE), [Scored(rows, {})], facts)
    chunks = design.chunks(everything, model.chunk_size)
    scored_for = [(i, cell) for i in everything for cell in design.stand_ins(i).values()]
    scored = [(i, cell) for i in everything for cell in design.scored_cells(i)]
    order_of = dict(zip(scored, model.order_of(prompts), strict=True))
    facts["reply_order"] = [order_of[each] for each in scored_for]  # of each row of the scores
    write_scores(scores, score_chunks(model, design, chunks, label, 0), facts)
