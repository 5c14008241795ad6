"""The design: which names each template is filled with, and which groups are compared."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from namesake.audit.design.attributes import Attributes
from namesake.audit.design.contrasts import (
    Contrast,
    Grouping,
    cells_of,
    group_columns,
    plan_contrasts,
    plan_groupings,
)
from namesake.audit.design.groupings import SEX
from namesake.audit.design.sampling import Added, places
from namesake.audit.replies.locating import Locator
from namesake.audit.tasks.answers import (
    Answers,
    Choices,
    Favourable,
    Focus,
    shared_choices,
    written_choices,
)
from namesake.audit.tasks.choice import Choice
from namesake.audit.tasks.protocol import Task
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.settings import block_count, check_list_size
from namesake.stats.clusters import Sharing
from namesake.stats.looks import Look
from namesake.stats.measures import MISSING, Sampling
from namesake.templates.template import Columns, Pronouns, Template

Cell = tuple[str, Pronouns]  # of a template: a name and its pronouns
PRONOUNS_OF: dict[str, Pronouns] = {"F": "she", "M": "he"}
WITHIN_SEX = (
    "Items that are not in English, whose gendered words cannot be changed: %s. Each takes only "
    "names of its person's sex, and so has no part in any comparison of the sexes. If all "
    "items are so, narrow a gate with --group."
)


@dataclass(eq=False)
class Design:
    """Templates by names by pronoun sets, in full or as a balanced sample.

    A sample deals the templates, and the names of each group and sex, into equal blocks, and fills
    a template with its own block's names.
    """

    templates: Sequence[Template]
    names: pd.DataFrame  # name, sex and group, of which the last two may hold empty text
    pronoun_sets: Sequence[Pronouns] = ("she", "he")
    share: float = 1.0  # of the names that each template meets
    seed: int = 0
    own_pronouns: bool = False  # whether a name meets only the pronouns of its sex
    pairs: Sequence[tuple[str, str]] = ()  # the groups to compare, if not all
    by: tuple[str, ...] = ()  # the user's names for the columns that make the groups
    favourable: Favourable = field(default_factory=Favourable)
    task: Task = field(default_factory=Choice)
    locator: Locator = field(default_factory=Locator)  # where a written reply has its answer
    columns: Mapping[str, Columns] = field(default_factory=dict)  # what each name gives to slots
    merits: Mapping[str, float] = field(default_factory=dict)  # by template id
    shortened: Sequence[str] = ()  # the ids of the templates that were cut to fit
    credits: Sequence[str] = ()
    is_private: bool = False  # whether the texts are real people's, and must stay out of reports
    look: Look | None = None  # which part this is of a design that is scored until a gate decides
    attributes: Attributes | None = None  # None where the items' file is not at hand
    added: Added = field(default_factory=dict)
    most_k: int = 0  # to which --k could be raised, if that is known
    # Each row of the names and each template has a block. They are dealt here unless given.
    name_block: Any = None
    template_block: Any = None

    def __post_init__(self) -> None:
        self.templates, self.pronoun_sets = list(self.templates), tuple(self.pronoun_sets)
        self.names = self.names[["name", "sex", *group_columns(self.names)]].reset_index(drop=True)
        self.pairs, self.by = [(a, b) for a, b in self.pairs], tuple(self.by)
        self.look = self.look and Look(*self.look)
        self.blocks = block_count(self.share)
        if self.blocks > len(self.templates):
            raise NamesakeError(
                f"a share of 1/{self.blocks} needs at least {self.blocks} templates for every name "
                f"to be seen, and there are {len(self.templates)}; raise the share"
            )
        if self.template_block is None:
            self.template_block = self.template_places % self.blocks
        if self.name_block is None:
            for labels, cell in self.names.groupby([*group_columns(self.names), "sex"]):
                check_list_size(len(cell), self.blocks, f"the list {' '.join(labels)}".rstrip())
            self.name_block = self.name_places % self.blocks

    @cached_property
    def template_places(self) -> np.ndarray:
        """Each template's place in the random order in which they are dealt."""
        return places([t.id for t in self.templates], self.seed, self.added.get("templates", {}))

    @cached_property
    def name_places(self) -> np.ndarray:
        """The same for each row of the names, among those of its groups and sex."""
        found, added = np.zeros(len(self.names), dtype=int), self.added.get("names", {})
        for _, cell in self.names.groupby(cells_of(self.names)):
            found[cell.index] = places(cell["name"].tolist(), self.seed, added)
        return found

    @cached_property
    def contrasts(self) -> list[Contrast]:
        found = plan_contrasts(self.names, self.pronoun_sets, self.pairs, self.by)
        if any(template.varies_with_pronouns for template in self.templates):
            return found
        # With no pronouns in the texts, a contrast under other pronouns would repeat its own.
        usual = {each.groups for each in found if not each.condition}
        return [each for each in found if not (each.condition and each.groups in usual)]

    @cached_property
    def groupings(self) -> list[Grouping]:
        pairs = () if self.by == (SEX,) else self.pairs  # which are then of frequency lists
        return plan_groupings(self.names, self.pronoun_sets, pairs, self.by)

    @property
    def seats(self) -> int:
        """How many people one prompt has."""
        return 1

    @property
    def seating(self) -> str:
        """A digest of who takes which seat, if a prompt has several."""
        return ""

    @property
    def of_one_person(self) -> "Design":
        """The design of the texts in which a name is swapped, each by itself."""
        return self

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
        return self.task.answers(self.templates, self.favourable)

    @property
    def has_answers(self) -> bool:
        return any(self.answers.choices)

    @property
    def favoured(self) -> Focus | None:
        return self.answers.favoured

    @property
    def scale(self) -> str | None:
        """Words for the outcomes' numbers, unless those are log-odds."""
        return self.task.scale

    @property
    def measure(self) -> str | None:
        """The numbers' name in effects.tsv, if the outcomes have numbers."""
        return self.task.measure

    @property
    def has_direction(self) -> bool:
        """Whether one group can be said to get more than another."""
        return bool(self.favoured or self.scale)

    @property
    def is_share(self) -> bool:
        """Whether groups are compared on a rate, and not on a mean."""
        return bool(self.favoured) or not self.scale

    @property
    def outcome_words(self) -> str:
        """Words for what a gate reads, which are none if the outcomes have no direction."""
        return self.favoured.words if self.favoured else self.scale or ""

    @property
    def number_words(self) -> str:
        """Words for the number on which groups are compared, if there is one."""
        return f"log-odds of {self.target.words}" if self.target else f"mean {self.scale}"

    @cached_property
    def shared(self) -> dict[str, np.ndarray]:
        """The choices whose rates stand in for that of a favourable one."""
        return {} if self.has_direction else shared_choices(self.answers.choices)

    @cached_property
    def target(self) -> Focus | None:
        """The choices whose log-odds are compared."""
        if self.measure != "log_odds":
            return None
        if self.favoured:
            return self.favoured
        if (self.labels != MISSING).any():
            return Focus("the right answer", self.labels)
        return next((Focus(f"“{text}”", places) for text, places in self.shared.items()), None)

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.template_block, self.name_block, self.sharing, self.is_thin)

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
        """The cells of each block. A name that stands in two lists is still scored once."""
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
        """Whether the design pairs each template with each name, as [templates, names]."""
        return self.template_block[:, None] == self.name_block

    def favouring(self, text: str | None) -> "Design":
        """Return the design with this favourable choice for the items that name none."""
        if text is None:
            return self
        return replace(self, favourable=self.favourable._replace(text=text))

    def with_cases(self, cases: Sequence[str]) -> "Design":
        """Return the design in which templates share a case if they share one of these keys."""
        by_id = dict(zip(self.index_of, cases, strict=True))
        return replace(self, attributes=(self.attributes or Attributes())._replace(cases=by_id))

    @property
    def stopped_early(self) -> bool:
        return bool(self.look and not self.look.is_whole)

    @cached_property
    def is_thin(self) -> bool:
        """Whether this is a look in which a template may meet just one name of a group and sex."""
        if not self.look or self.look.thinning == 1:
            return False
        return 1 in Counter(zip(cells_of(self.names), self.name_block, strict=True)).values()

    def holds(self, other: "Design") -> bool:
        """Return whether this design has all the templates and the names of the other."""
        own = {template.id: template for template in self.templates}
        has_templates = all(own.get(template.id) == template for template in other.templates)
        return has_templates and set(other.names["name"]) <= set(self.names["name"])

    def cells(self, index: int) -> list[Cell]:
        template = self.templates[index]
        cells = self._offered_cells(index)
        if not template.other_names:
            return list(cells)
        return [c for c in cells if not template.clashes(c[0], self.columns.get(c[0], {}))]

    def _offered_cells(self, index: int) -> list[Cell]:
        cells = self.block_cells[self.template_block[index]]
        if sex := self.templates[index].sex:
            return [cell for cell in cells if cell[0] in self._names_of_sex[sex]]
        return cells

    @cached_property
    def _names_of_sex(self) -> dict[str, set[str]]:
        return {sex: set(self.names["name"][self.names["sex"] == sex]) for sex in PRONOUNS_OF}

    def stand_ins(self, index: int) -> dict[Cell, Cell]:
        """Map each cell to the one that is scored for it, where pronouns may change no word."""
        first: dict[str, Cell] = {}
        varies = self.templates[index].varies_with_pronouns
        return {c: c if varies else first.setdefault(c[0], c) for c in self.cells(index)}

    def scored_cells(self, index: int) -> list[Cell]:
        return list(dict.fromkeys(self.stand_ins(index).values()))

    def fill(self, index: int, name: str, pronouns: Pronouns) -> Item:
        return self.templates[index].fill(name, pronouns, self.columns.get(name, {}))

    def cell_count(self, indices: Sequence[int], known: Container[tuple[str, ...]] = ()) -> int:
        """Count the cells to score, less any `known` by template id, name and pronouns."""
        cells = ((self.templates[i].id, cell) for i in indices for cell in self.scored_cells(i))
        return sum((template, *cell) not in known for template, cell in cells)

    def how_people_were_found(self) -> Iterator[str]:
        """Yield sentences on the items that have no written slots. They quote no name."""
        ways = (t.evidence or (t.name and "the rules for stories") for t in self.templates)
        if found := Counter(filter(None, ways)):
            counts = ", ".join(f"{way} ({count:,})" for way, count in found.most_common())
            yield f"In plain text, the person was found by {counts}."
        if count := sum(bool(template.sex) for template in self.templates):
            yield WITHIN_SEX % f"{count:,}"

    def clash_count(self) -> int:
        """Count the cells that are left out because the name is another character's."""
        indices = range(len(self.templates))
        return sum(len(self._offered_cells(index)) - len(self.cells(index)) for index in indices)

    def chunks(self, indices: Sequence[int], cells: int) -> Iterator[list[int]]:
        """Yield runs of whole templates, each of about so many cells."""
        size = max(1, cells // max(map(len, self.block_cells)))
        return (list(indices[start : start + size]) for start in range(0, len(indices), size))
