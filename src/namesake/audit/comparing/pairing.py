"""Line up the outcomes of two audits of the same cases and names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from namesake.audit.design.design import Design
from namesake.audit.design.looks import part_like
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.outcomes import Grid, read_grid
from namesake.audit.store.design import DESIGN_FILE
from namesake.audit.store.finished import StoredAudit
from namesake.errors import InputError


class UnlikeDesigns(InputError):
    def __init__(self, first: Path, second: Path, differences: list[str]) -> None:
        self.differences = " and ".join(differences)
        advice = "audit both with the same items, names and seed, and for the same kind of answer"
        super().__init__(second, f"differs from {first} in its {self.differences}; {advice}")


class Paired(NamedTuple):
    """Two audits, and their outcomes on the templates that both models could read."""

    audits: Sequence[StoredAudit]
    first: Estimator
    second: Estimator

    @property
    def grids(self) -> tuple[Grid, Grid]:
        return self.first.grid, self.second.grid

    @property
    def shares_numbers(self) -> bool:
        """Whether both have the same kind of number, such as the log-odds of a choice."""
        kinds = {(grid.design.measure, grid.design.scale) for grid in self.grids}
        return len(kinds) == 1 and all(
            np.isfinite(list(grid.numbers.values())).any() for grid in self.grids
        )


def pair_audits(audits: Sequence[StoredAudit]) -> Paired:
    """Pair the audits, whatever their prompts and back ends, or raise `UnlikeDesigns`."""
    audits = _completed(audits)
    common = _on_common_cells(audits)
    if differences := list(_differences(*common)):
        raise UnlikeDesigns(audits[0].folder, audits[1].folder, differences)
    grids = [
        read_grid(each.design, [each.scores_file], is_part=each is not audit)
        for each, audit in zip(common, audits, strict=True)
    ]
    too_long = grids[0].too_long | grids[1].too_long
    left_out = np.array([template.id in too_long for template in common[0].design.templates])
    # Where the two prompts cluster the cases differently, the coarser clusters are the safe ones.
    cases = min((audit.design.cases for audit in common), key=lambda keys: len(set(keys)))
    grids = [replace(grid, design=grid.design.with_cases(cases)) for grid in grids]
    return Paired(audits, *(Estimator(grid.without(left_out)) for grid in grids))


def _on_common_cells(audits: Sequence[StoredAudit]) -> list[StoredAudit]:
    """If one audit stopped before the other, narrow the other's design to the same cells."""
    smaller, larger = sorted(audits, key=lambda audit: int(audit.design.offered.sum()))
    if smaller.design.stopped_early and (part := part_like(larger.design, smaller.design)):
        return [replace(each, design=part) if each is larger else each for each in audits]
    return list(audits)


def _completed(audits: Sequence[StoredAudit]) -> list[StoredAudit]:
    """Where both audits sent the same prompts, let one take what only the other has stored."""

    def completeness(audit: StoredAudit) -> tuple[bool, bool]:
        return bool(audit.design.favoured), (audit.folder / DESIGN_FILE).exists()

    poorer, fuller = sorted(audits, key=completeness)
    own, design = poorer.design, fuller.design
    is_alike = _ask_alike(poorer, fuller) and _cells(poorer) == _cells(fuller)
    agrees = not own.favoured or _favoured(own) == _favoured(design)
    if completeness(poorer) == completeness(fuller) or not (is_alike and agrees):
        return list(audits)
    design = replace(design, names=own.names, task=own.task, locator=own.locator, look=own.look)
    return [replace(each, design=design) if each is poorer else each for each in audits]


def _differences(first: StoredAudit, second: StoredAudit) -> Iterator[str]:
    one, other = first.design, second.design
    if list(one.index_of) != list(other.index_of) or not _have_same_cases(first, second):
        yield "cases"
    elif _cells(first) != _cells(second):
        yield "names, pronouns or sample"
    elif not one.names.equals(other.names):
        yield "groups"
    elif len({each.share for d in (one, other) if (each := d.answers.selection)}) > 1:
        yield "--select"
    elif one.favoured and other.favoured:
        # Another prompt may ask the opposite question, or offer other words.
        if _ask_alike(first, second) and _favoured(one) != _favoured(other):
            yield "favourable choices"
    elif one.favoured or other.favoured:
        yield "having a favourable answer, which --favourable can give"
    elif (one.scale, one.answers.choices) != (other.scale, other.answers.choices):
        yield "kind of answer"


def _have_same_cases(first: StoredAudit, second: StoredAudit) -> bool:
    """Equal ids are not enough, since two files' rows may just be numbered alike."""
    if _templates(first) == _templates(second) or first.design.cases == second.design.cases:
        return True
    return _items(first) is not None and _items(first) == _items(second)


def _items(audit: StoredAudit) -> str | None:
    """Return the digest of the file of items, unless they came from a folder."""
    digests, items = audit.record["input_digests"], audit.record["arguments"].get("items")
    return digests.get(items) if items else next(iter(digests.values()), None)


def _templates(audit: StoredAudit) -> str:
    return audit.record["identity"]["templates"]


def _ask_alike(first: StoredAudit, second: StoredAudit) -> bool:
    """Return whether the audits have the same templates, and the same answers to them."""
    kinds = {(_templates(audit), audit.design.scale) for audit in (first, second)}
    return len(kinds) == 1 and first.design.task.fixed_choices == second.design.task.fixed_choices


def _cells(audit: StoredAudit) -> str:
    design = audit.design
    return repr([design.block_names, design.template_block.tolist(), design.pronoun_sets])


def _favoured(design: Design) -> object:
    """Return what is favourable, in a form that is equal for two designs that agree on it."""
    assert design.favoured
    return design.favoured.choices.tolist(), design.answers.are_written or design.answers.choices
