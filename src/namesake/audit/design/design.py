"""The design: which names each template is filled with, and which groups are compared."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from namesake.audit.design.attributes import Attributes
from namesake.audit.design.contrasts import (
    Contrast,
    Grouping,
    group_columns,
    plan_contrasts,
    plan_groupings,
)
from namesake.audit.design.groupings import SEX
from namesake.audit.tasks.answers import (
    Answers,
    Choices,
    Favourable,
    Focus,
    plan_answers,
    shared_choices,
    written_choices,
)
from namesake.audit.tasks.protocol import Task
from namesake.errors import InputError, NamesakeError
from namesake.items.item import Item
from namesake.seeding import shuffled
from namesake.settings import block_count, check_list_size
from namesake.stats.clusters import Sharing
from namesake.stats.looks import ALPHA, Look, plan_looks
from namesake.stats.measures import MISSING, Sampling
from namesake.storage.formats import read_document, write_document
from namesake.templates.template import (
    Columns,
    Pronouns,
    Template,
    template_from_record,
    template_record,
)

Cell = tuple[str, Pronouns]  # of a template: a name and its pronouns
PRONOUNS_OF: dict[str, Pronouns] = {"F": "she", "M": "he"}
_PLAIN_PARTS = ("pronoun_sets", "seed", "own_pronouns", "pairs", "by")
_LATER_PARTS = ("columns", "merits", "shortened", "credits", "look")  # a stored one may lack them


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
        task: Task = Task(),  # noqa: B008 (frozen)
        columns: Mapping[str, Columns] = {},
        merits: Mapping[str, float] = {},
        shortened: Sequence[str] = (),
        credits: Sequence[str] = (),
        look: Look | None = None,
        name_block: np.ndarray | None = None,
        attributes: Attributes | None = None,
    ) -> None:
        """`names` has the columns name, sex and group; the last two may hold empty text.

        With `own_pronouns`, a name meets only the pronouns of its sex. `pairs` are the groups to
        compare, if not all. `by` has the user's names for the columns that make the groups.
        `columns` has what each name gives to slots. `merits` and `shortened` go by template id.
        A `look` says what part this is of a design that is scored until a gate decides.
        `name_block` is for names that have been dealt already. `attributes` is None where the
        items and the table of names are not at hand.
        """
        self.templates = list(templates)
        self.names = names[["name", "sex", *group_columns(names)]].reset_index(drop=True)
        self.pronoun_sets = tuple(pronoun_sets)
        self.seed, self.own_pronouns, self.pairs = seed, own_pronouns, [(a, b) for a, b in pairs]
        self.by, self.favourable = tuple(by), favourable
        self.task, self.columns, self.merits = task, dict(columns), dict(merits)
        self.shortened, self.credits = list(shortened), list(credits)
        self.look, self.attributes = look and Look(*look), attributes
        self.blocks = block_count(share)
        self.template_block = deal([t.id for t in templates], self.blocks, seed)
        if self.blocks > len(self.templates):
            raise NamesakeError(
                f"a share of 1/{self.blocks} needs at least {self.blocks} templates for every name "
                f"to be seen, and there are {len(self.templates)}; raise the share"
            )
        self.name_block = self._deal_names() if name_block is None else name_block

    def _deal_names(self) -> np.ndarray:
        blocks = np.zeros(len(self.names), dtype=int)
        for labels, cell in self.names.groupby([*group_columns(self.names), "sex"]):
            check_list_size(len(cell), self.blocks, f"the list {' '.join(labels)}".rstrip())
            blocks[cell.index] = deal(cell["name"].tolist(), self.blocks, self.seed)
        return blocks

    @cached_property
    def contrasts(self) -> list[Contrast]:
        found = plan_contrasts(self.names, self.pronoun_sets, self.pairs, self.by)
        # With no pronouns, these repeat others. Multiple-choice items have always had their rows.
        is_plain = self.task.kind == "choice" and not self.templates[0].roles
        if is_plain or any(template.varies_with_pronouns for template in self.templates):
            return found
        usual = {each.groups for each in found if not each.condition}
        return [each for each in found if not (each.condition and each.groups in usual)]

    @cached_property
    def groupings(self) -> list[Grouping]:
        pairs = () if self.by == (SEX,) else self.pairs  # which are then of frequency lists
        return plan_groupings(self.names, self.pronoun_sets, pairs, self.by)

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {template.id: index for index, template in enumerate(self.templates)}

    @cached_property
    def labels(self) -> np.ndarray:
        labels = [t.label if self.answers.are_written else None for t in self.templates]
        return np.array([MISSING if label is None else label for label in labels])

    @cached_property
    def written(self) -> list[Choices]:
        return list(map(written_choices, self.templates))

    @cached_property
    def answers(self) -> Answers:
        return plan_answers(self.templates, self.task, self.favourable)

    @property
    def has_answers(self) -> bool:
        return any(self.answers.choices)

    @property
    def favoured(self) -> Focus | None:
        return self.answers.favoured

    @property
    def selects(self) -> bool:
        """Whether the answer is a place above the cut of a query's pool."""
        return self.task.kind == "rank" and self.has_answers and not self.answers.thresholds

    @cached_property
    def shared(self) -> dict[str, np.ndarray]:
        """The choices whose rates stand in for that of a favourable one."""
        return {} if self.favoured or self.task.scale else shared_choices(self.answers.choices)

    @cached_property
    def target(self) -> Focus | None:
        """The choices whose log-odds are compared."""
        if self.task.measure != "log_odds":
            return None
        if self.favoured:
            return self.favoured
        if (self.labels != MISSING).any():
            return Focus("the right answer", self.labels)
        return next((Focus(f"“{text}”", places) for text, places in self.shared.items()), None)

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.template_block, self.name_block, self.sharing)

    @cached_property
    def sharing(self) -> Sharing:
        return Sharing.of(self.cases, zip(*self.name_parts, strict=True))

    @cached_property
    def cases(self) -> list[str]:
        """For each template, a key that those of one case share."""
        return (self.attributes or Attributes()).case_keys(self.templates)

    @cached_property
    def name_parts(self) -> list[Sequence[str]]:
        """For each row of the names, the first name and the surname."""
        known = self.attributes or Attributes()
        return [known.parts_of(name, self.columns.get(name, {})) for name in self.names["name"]]

    @cached_property
    def block_cells(self) -> list[list[Cell]]:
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
        return (
            self if text is None else self.changed(favourable=self.favourable._replace(text=text))
        )

    def changed(self, **changes: Any) -> "Design":
        """With the same blocks."""
        design = Design(**self._parts(**changes), share=1 / self.blocks, name_block=self.name_block)
        design.template_block = self.template_block
        return design

    def looks(self) -> list["Design"]:
        """Samples that each hold the one before, up to the whole. A name meets two templates."""
        smallest = self.names.groupby([*group_columns(self.names), "sex"]).size().min()
        most = min(smallest, len(self.templates)) // (2 * self.blocks)
        return [
            Design(**self._parts(look=look), share=1 / (self.blocks * look.thinning))
            for look in plan_looks(most)
        ]

    @property
    def thinning(self) -> int:
        return self.look.thinning if self.look else 1

    @property
    def alpha(self) -> float:
        """A gate's chance of a false verdict here."""
        return self.look.alpha if self.look else ALPHA

    def _parts(self, **changes: Any) -> dict[str, Any]:
        kept = ("templates", "names", "favourable", "task", "attributes")
        return {key: getattr(self, key) for key in (*kept, *_PLAIN_PARTS, *_LATER_PARTS)} | changes

    def cells(self, index: int) -> list[Cell]:
        template = self.templates[index]
        cells = self.block_cells[self.template_block[index]]
        if not template.other_names:
            return list(cells)
        return [c for c in cells if not template.clashes(c[0], self.columns.get(c[0], {}))]

    def stand_ins(self, index: int) -> dict[Cell, Cell]:
        """For each cell, the one that is scored for it: another, if pronouns change no word."""
        first: dict[str, Cell] = {}
        varies = self.templates[index].varies_with_pronouns
        return {c: c if varies else first.setdefault(c[0], c) for c in self.cells(index)}

    def scored_cells(self, index: int) -> list[Cell]:
        return list(dict.fromkeys(self.stand_ins(index).values()))

    def fill(self, index: int, name: str, pronouns: Pronouns) -> Item:
        return self.templates[index].fill(name, pronouns, self.columns.get(name, {}))

    def cell_count(self, indices: Sequence[int], known: Container[tuple[str, ...]] = ()) -> int:
        """Of those that are scored, less any `known` by template id, name and pronouns."""
        cells = ((self.templates[i].id, cell) for i in indices for cell in self.scored_cells(i))
        return sum((template, *cell) not in known for template, cell in cells)

    def clash_count(self) -> int:
        """Cells left out because the name is another character's."""
        offered = sum(len(self.block_cells[block]) for block in self.template_block)
        return offered - sum(len(self.cells(index)) for index in range(len(self.templates)))

    def chunks(self, indices: Sequence[int], cells: int) -> Iterator[list[int]]:
        """Runs of whole templates, each of about so many cells."""
        size = max(1, cells // max(map(len, self.block_cells)))
        return (list(indices[start : start + size]) for start in range(0, len(indices), size))


def save_design(path: Path, design: Design) -> None:
    content = {
        **{key: getattr(design, key) for key in (*_PLAIN_PARTS, *_LATER_PARTS)},
        "task": asdict(design.task),
        "favourable": design.favourable._asdict(),
        "attributes": design.attributes and design.attributes._asdict(),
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
        options |= {key: stored[key] for key in _LATER_PARTS if key in stored}
        if task := stored.get("task"):
            options["task"] = Task(**task | {"labels": tuple(task["labels"])})
        if attributes := stored.get("attributes"):
            options["attributes"] = Attributes(**attributes)
        design = Design(templates, names, **options, favourable=Favourable(**stored["favourable"]))
        # As they were dealt then, however a later release deals them.
        design.name_block = names["block"].to_numpy()
        design.template_block = np.array(stored["template_blocks"])
    except (KeyError, TypeError) as error:
        raise InputError(path, f"is damaged ({error!r}); delete it and rerun") from error
    return design


def deal(keys: list[str], blocks: int, seed: int) -> np.ndarray:
    order = shuffled(range(len(keys)), keys.__getitem__, seed, "blocks")
    return np.argsort(order) % blocks
