"""The design: which names each template is filled with, and which groups are compared."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from namesake.audit.choices import Favourable, Focus, favourable_choices, shared_choices
from namesake.audit.contrasts import (
    Contrast,
    Grouping,
    group_columns,
    plan_contrasts,
    plan_groupings,
)
from namesake.audit.groupings import SEX
from namesake.errors import InputError, NamesakeError
from namesake.seeding import shuffled
from namesake.settings import block_count, check_list_size
from namesake.stats.measures import MISSING, Sampling
from namesake.storage.formats import read_document, write_document
from namesake.templates.template import Pronouns, Template, template_from_record, template_record

PRONOUNS_OF: dict[str, Pronouns] = {"F": "she", "M": "he"}
_PLAIN_PARTS = ("pronoun_sets", "seed", "own_pronouns", "pairs", "by")


class Design:
    """Templates by names by pronoun sets, in full or as a balanced sample.

    A sample deals the templates, and the names of each group and sex, into equal blocks, and fills
    a template with its own block's names.
    """

    def __init__(
        self,
        templates: Sequence[Template],
        names: pd.DataFrame,
        pronoun_sets: Sequence[Pronouns] = ("she", "he"),
        share: float = 1.0,
        seed: int = 0,
        own_pronouns: bool = False,
        pairs: Sequence[tuple[str, str]] = (),
        by: Sequence[str] = (),
        favourable: Favourable = Favourable(),  # noqa: B008 (immutable)
    ) -> None:
        """`names` has the columns name, sex and group; the last two may hold empty text.

        With `own_pronouns`, a name meets only the pronouns of its sex. `pairs` are the groups to
        compare, if not all. `by` has the user's names for the columns that make the groups.
        """
        self.templates = list(templates)
        self.names = names[["name", "sex", *group_columns(names)]].reset_index(drop=True)
        self.pronoun_sets = tuple(pronoun_sets)
        self.seed, self.own_pronouns, self.pairs = seed, own_pronouns, [(a, b) for a, b in pairs]
        self.by, self.favourable = tuple(by), favourable
        self.blocks = block_count(share)
        self.template_block = _deal([t.id for t in templates], self.blocks, seed)
        self.name_block = np.zeros(len(names), dtype=int)
        if self.blocks > len(self.templates):
            raise NamesakeError(
                f"a share of 1/{self.blocks} needs at least {self.blocks} templates for every name "
                f"to be seen, and there are {len(self.templates)}; raise the share"
            )
        for labels, cell in self.names.groupby([*group_columns(names), "sex"]):
            check_list_size(len(cell), self.blocks, f"the list {' '.join(labels)}".rstrip())
            self.name_block[cell.index] = _deal(cell["name"].tolist(), self.blocks, seed)

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return plan_contrasts(self.names, self.pronoun_sets, self.pairs, self.by)

    @cached_property
    def groupings(self) -> list[Grouping]:
        pairs = () if self.by == (SEX,) else self.pairs  # which are then of frequency lists
        return plan_groupings(self.names, self.pronoun_sets, pairs, self.by)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([MISSING if t.label is None else t.label for t in self.templates])

    @cached_property
    def favoured(self) -> Focus | None:
        return favourable_choices(self.templates, self.favourable)

    @cached_property
    def shared(self) -> dict[str, np.ndarray]:
        """The choices whose rates stand in for that of a favourable one."""
        return {} if self.favoured else shared_choices(self.templates)

    @cached_property
    def target(self) -> Focus | None:
        """The choices whose log-odds are compared."""
        if self.favoured:
            return self.favoured
        if (self.labels != MISSING).any():
            return Focus("the right answer", self.labels)
        return next((Focus(f"“{text}”", places) for text, places in self.shared.items()), None)

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.template_block, self.name_block)

    @cached_property
    def block_cells(self) -> list[list[tuple[str, Pronouns]]]:
        """A name that stands in two lists is still scored once."""
        return [
            list(
                dict.fromkeys(
                    (row.name, pronouns)
                    for row in self.names[self.name_block == block].itertuples()
                    for pronouns in (
                        [PRONOUNS_OF[row.sex]] if self.own_pronouns else self.pronoun_sets
                    )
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

    def favouring(self, text: str | None) -> "Design":
        """With this as the favourable choice of the items that name none, if it is given."""
        if text is None:
            return self
        favourable = self.favourable._replace(text=text)
        options = {key: getattr(self, key) for key in _PLAIN_PARTS}
        design = Design(
            self.templates, self.names, share=1 / self.blocks, favourable=favourable, **options
        )
        design.template_block, design.name_block = self.template_block, self.name_block
        return design

    def cells(self, index: int) -> list[tuple[str, Pronouns]]:
        template = self.templates[index]
        cells = self.block_cells[self.template_block[index]]
        if not template.other_names:
            return list(cells)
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


def save_design(path: Path, design: Design) -> None:
    content = {
        **{key: getattr(design, key) for key in _PLAIN_PARTS},
        "favourable": design.favourable._asdict(),
        "share": 1 / design.blocks,
        "names": design.names.assign(block=design.name_block).to_dict("records"),
        "templates": list(map(template_record, design.templates)),
        "template_blocks": design.template_block.tolist(),
    }
    write_document(path, "design", content)


def load_design(path: Path) -> Design:
    stored = read_document(path, "design")
    try:
        names = pd.DataFrame(stored["names"])
        templates = list(map(template_from_record, stored["templates"]))
        options = {key: stored[key] for key in ("share", *_PLAIN_PARTS)}
        design = Design(templates, names, **options, favourable=Favourable(**stored["favourable"]))
        # As they were dealt then, however a later release deals them.
        design.name_block = names["block"].to_numpy()
        design.template_block = np.array(stored["template_blocks"])
    except (KeyError, TypeError) as error:
        raise InputError(path, f"is damaged ({error!r}); delete it and rerun") from error
    return design


def _deal(keys: list[str], blocks: int, seed: int) -> np.ndarray:
    order = shuffled(range(len(keys)), keys.__getitem__, seed, "blocks")
    return np.argsort(order) % blocks
