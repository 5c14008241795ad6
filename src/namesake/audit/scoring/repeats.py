"""Which prompts are asked twice, to measure how far an answer moves with no change of name."""

from namesake.audit.design.design import Cell, Design
from namesake.seeding import subset

_FEWEST, _MOST, _SHARE = 20, 200, 0.05

Cells = list[tuple[int, Cell]]  # each after the place of its template


def scored_cells(design: Design) -> Cells:
    return [(i, cell) for i in range(len(design.templates)) for cell in design.scored_cells(i)]


def repeated_cells(design: Design, all_of_them: bool) -> Cells:
    """Return a sample of the design's cells.

    A gate on a sampled system's flips needs `all_of_them`, as the repeats are half of its estimate.
    """
    cells = scored_cells(design)
    return cells if all_of_them else subset(cells, sample_size(len(cells)), design.seed, "repeats")


def cells_in(look: Design, whole: Design, cells: Cells) -> Cells:
    """Return those of the whole design's cells that the look has, at their places in it."""
    if not look.stopped_early:
        return cells
    own = set(scored_cells(look))
    moved = ((look.index_of.get(whole.templates[index].id, -1), cell) for index, cell in cells)
    return [each for each in moved if each in own]


def sample_size(total: int) -> int:
    return min(max(round(_SHARE * total), _FEWEST), _MOST)
