"""The growing samples of a design that an audit scores until its gate decides."""

from dataclasses import replace

import numpy as np

from namesake.audit.design.design import Design
from namesake.audit.design.sampling import smallest_cell
from namesake.stats.looks import Look, plan_looks


def looks_for(design: Design, needs_pairs: bool) -> list[Look]:
    """Return the looks at a design. A gate on flips `needs_pairs` of names of one group and sex."""
    thinning = smallest_cell(design.names) // (design.blocks * (2 if needs_pairs else 1))
    # A ranker selects from all of a query's documents, so no look may lack one.
    templates = 0 if design.answers.selection else len(design.templates)
    # Free text passes only if its wording is alike too, and a rare word shows in no small sample.
    return plan_looks(templates, thinning, may_pass_early=not design.task.is_open_ended)


def design_at(design: Design, look: Look) -> Design:
    """Return the look as a design of its own, with only the templates and names that it meets.

    Its blocks split those of the whole design, so it has no cell that the whole lacks.
    """
    count = look.templates or len(design.templates)
    dealt = design.blocks * look.thinning
    blocks, name_block = min(dealt, count), design.name_places % dealt
    templates = np.flatnonzero(design.template_places < count).tolist()
    return replace(
        design,
        look=look,
        templates=[design.templates[index] for index in templates],
        names=design.names[name_block < blocks],
        share=1 / blocks,
        template_block=design.template_places[templates] % dealt,
        name_block=name_block[name_block < blocks],
    )


def part_like(design: Design, look: Design) -> Design | None:
    """Return the part of a design that has the cells of another audit's look, if it has them."""

    def rows(each: Design) -> list[tuple[str, ...]]:
        return list(each.names.itertuples(index=False, name=None))

    row_of = {row: place for place, row in enumerate(rows(design))}
    if not (look.index_of.keys() <= design.index_of.keys() and set(rows(look)) <= row_of.keys()):
        return None
    templates = [design.index_of[id_] for id_ in look.index_of]
    names = [row_of[row] for row in rows(look)]
    if (look.offered & ~design.offered[np.ix_(templates, names)]).any():
        return None
    return replace(
        design,
        **{key: getattr(look, key) for key in ("look", "names", "share")},
        templates=[design.templates[index] for index in templates],
        template_block=look.template_block,
        name_block=look.name_block,
    )
