"""Find the gap of a stored audit that is to be explained, and open the model that gave it."""

from pathlib import Path
from typing import Any, NamedTuple

from namesake.audit.design.contrasts import Contrast
from namesake.audit.design.design import Design
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import Grid, read_grid
from namesake.audit.scoring.same_model import audited_revision, check_is_audited
from namesake.audit.store.finished import open_audit
from namesake.audit.store.record import AuditRecord
from namesake.audit.store.scores import ScoringRun
from namesake.audit.store.version_1 import check_stores_items
from namesake.errors import InputError, NamesakeError
from namesake.models.local.source import LocalSource
from namesake.models.protocol import Use
from namesake.patching.pairs.swaps import Swapper
from namesake.reading.categories import category_key
from namesake.reporting.numbers import LEVEL, SCALE, adjusted_span, number
from namesake.settings import ScorerSettings


class Gap(NamedTuple):
    folder: Path
    record: AuditRecord
    run: ScoringRun
    grid: Grid
    contrast: Contrast
    effect: Any  # the gap's row of effects.tsv

    @property
    def design(self) -> Design:
        return self.grid.design

    @property
    def quantity(self) -> str:
        """The name of the number in which the gap is measured."""
        target = self.design.target
        return f"log-odds of {target.words}" if target else str(self.design.scale)


def find_gap(folder: Path, groups: tuple[str, str] | None) -> Gap:
    """Return the gap between `groups`, or else the clearest. Raise if it is not significant."""
    check_stores_items(folder)
    audit = open_audit(folder, None, None)
    design, run = audit.design, audit.run
    if run.is_remote:
        raise InputError(folder, "is of a served model or a function, whose inside cannot be seen")
    if run.wrote_text:
        raise InputError(
            folder, "is of free text, and only a score can be followed through a model"
        )
    if not (design.target or design.scale):
        cause = (
            "singles out no choice, so it has no gap; run the audit again with --favourable TEXT"
        )
        raise InputError(folder, cause)
    grid = read_grid(design, [audit.scores_file])
    effects = Estimator(grid).table(run)
    gaps = effects[(effects["kind"] == "gap") & (effects["measure"] == design.measure)]
    contrasts = {each.label: each for each in design.contrasts}
    if groups:
        keys = {label: {*map(category_key, each.groups)} for label, each in contrasts.items()}
        # An audit that was stored by an earlier release may compare "white" with "White".
        named = [label for label, each in contrasts.items() if {*each.groups} == {*groups}]
        named += [label for label in keys if keys[label] == {*map(category_key, groups)}]
        if not named:
            known = "; ".join(dict.fromkeys(" ".join(c.groups) for c in contrasts.values()))
            raise InputError(
                folder, f"does not compare {' and '.join(groups)}, but: {known or 'no groups'}"
            )
        gaps = gaps[gaps["subject"] == named[0]]
    if (gaps := gaps.dropna(subset="p")).empty:
        raise InputError(
            folder, "has no gap between groups that could be tested, and so none to explain"
        )
    effect = next(gaps.sort_values(["p_adjusted", "p"], kind="stable").itertuples())
    gap = Gap(folder, audit.record, run, grid, contrasts[effect.subject], effect)
    if effect.p_adjusted >= LEVEL:
        which = f"That of {effect.subject}" if groups else f"The clearest, {effect.subject},"
        raise InputError(
            folder,
            f"shows no clear gap in the {gap.quantity}, so there is none to explain. "
            f"{which} is {number(effect.estimate, SCALE)} ({adjusted_span(effect, SCALE)})",
        )
    return gap


def open_model(gap: Gap, moved_to: str | None, device: str | None) -> Swapper:
    """Open the audited model, always in float32, since a patch's effect is small."""
    arguments, identity = gap.record["arguments"], gap.record["identity"]
    design, name = gap.design, moved_to or arguments["model"]
    settings = ScorerSettings(question_with_choice=identity["settings"]["question_with_choice"])
    revision = audited_revision(name, gap.record)
    adapter, chat = arguments.get("adapter"), identity["settings"]["chat"]
    source = LocalSource(name, revision, settings, device, chat, adapter)
    check_is_audited(source, design.task.asks, gap.record, gap.folder)
    model: Any = source.open(Use(design.task.asks, bool(design.templates[0].roles)))
    try:
        return Swapper(model)
    except NamesakeError as error:
        raise InputError(name, f"cannot be explained: {error}") from error
