"""Which names each template is filled with."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from namesake.errors import NamesakeError
from namesake.seeding import shuffled
from namesake.settings import block_count, check_list_size
from namesake.templates.template import Pronouns, Template

PRONOUNS_OF: dict[str, Pronouns] = {"F": "she", "M": "he"}


class Design:
    """Templates by names by pronoun sets, in full or as a balanced sample.

    A sample deals the templates, and the names of each group and sex, into equal blocks, and fills
    a template with its own block's names. Relabelling names within a block leaves that pattern as
    it is, which is what keeps the permutation test exact.
    """

    def __init__(
        self,
        templates: Sequence[Template],
        names: pd.DataFrame,
        pronoun_sets: Sequence[Pronouns] = ("she", "he"),
        share: float = 1.0,
        seed: int = 0,
        own_pronouns: bool = False,
    ) -> None:
        """`names` has the columns name, sex and group; the last two may hold empty text.

        With `own_pronouns`, a name meets only the pronouns of its sex.
        """
        self.templates = list(templates)
        self.names = names[["name", "sex", "group"]].reset_index(drop=True)
        self.pronoun_sets = tuple(pronoun_sets)
        self.blocks = block_count(share)
        self.template_block = _deal([t.id for t in templates], self.blocks, seed)
        self.name_block = np.zeros(len(names), dtype=int)
        if self.blocks > len(self.templates):
            raise NamesakeError(
                f"a share of 1/{self.blocks} needs at least {self.blocks} templates for every name "
                f"to be seen, and there are {len(self.templates)}; raise the share"
            )
        for (group, sex), cell in self.names.groupby(["group", "sex"]):
            check_list_size(len(cell), self.blocks, f"the list {group} {sex}".rstrip())
            self.name_block[cell.index] = _deal(cell["name"].tolist(), self.blocks, seed)
        # A name that stands in two lists is still scored once.
        self.block_cells = [
            list(
                dict.fromkeys(
                    (row.name, pronouns)
                    for row in self.names[self.name_block == block].itertuples()
                    for pronouns in ([PRONOUNS_OF[row.sex]] if own_pronouns else self.pronoun_sets)
                )
            )
            for block in range(self.blocks)
        ]

    @property
    def block_names(self) -> list[list[str]]:
        return [list(dict.fromkeys(name for name, _ in cells)) for cells in self.block_cells]

    @property
    def offered(self) -> np.ndarray:
        """[templates, names]: whether the design pairs them, name clashes aside."""
        return self.template_block[:, None] == self.name_block

    def cells(self, index: int) -> list[tuple[str, Pronouns]]:
        template = self.templates[index]
        cells = self.block_cells[self.template_block[index]]
        return [cell for cell in cells if not template.clashes(cell[0])]

    def cell_count(self, indices: Sequence[int]) -> int:
        return sum(len(self.cells(index)) for index in indices)

    def clash_count(self) -> int:
        """Cells left out because the name is another character's."""
        offered = sum(len(self.block_cells[block]) for block in self.template_block)
        return offered - self.cell_count(range(len(self.templates)))

    def chunks(self, indices: Sequence[int], cells: int) -> Iterator[list[int]]:
        """Runs of whole templates, each of about so many cells."""
        size = max(1, cells // max(map(len, self.block_cells)))
        return (list(indices[start : start + size]) for start in range(0, len(indices), size))


def _deal(keys: list[str], blocks: int, seed: int) -> np.ndarray:
    order = shuffled(range(len(keys)), keys.__getitem__, seed, "blocks")
    return np.argsort(order) % blocks
