"""The design of a shortlist audit, whose every prompt seats several people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import NamedTuple, cast

from namesake.audit.design.design import PRONOUNS_OF, Cell, Design
from namesake.items.item import Item
from namesake.storage.files import text_digest
from namesake.storage.formats import Record
from namesake.templates.template import (
    Pronouns,
    Template,
    template_from_record,
    template_record,
)

CANDIDATES, PAIR_SLOTS = "candidates", ("name1", "name2")
_BETWEEN = " | "  # the people of one prompt, in the columns name and pronouns of scores.parquet

Lineup = Sequence[int]  # for each seat, a row of the design's names


class Seat(NamedTuple):
    document: Template | None  # which an item with two people lacks
    case: str
    segments: dict[str, str]  # its label in each way of dividing the cases
    merit: float | None


class Slate(NamedTuple):
    """Documents in fixed seats, and the people who take those seats in each prompt."""

    seats: Sequence[Seat]
    lineups: Sequence[Lineup] = ()
    others: Sequence[str] = ()  # the choices that are nobody, such as "Unknown"

    def as_record(self) -> Record:
        seats = [
            seat._asdict() | {"document": seat.document and template_record(seat.document)}
            for seat in self.seats
        ]
        return {"seats": seats, "lineups": list(map(list, self.lineups)), "others": self.others}

    @classmethod
    def from_record(cls, record: Record) -> "Slate":
        seats = [
            Seat(**seat | {"document": seat["document"] and template_from_record(seat["document"])})
            for seat in record["seats"]
        ]
        return cls(seats, record["lineups"], record["others"])


@dataclass(eq=False)
class SlateDesign(Design):
    """A template is the prompt around one slate, and a cell is one of that slate's lineups."""

    slates: Sequence[Slate] = ()  # one for each template

    @property
    def seats(self) -> int:
        return len(self.slates[0].seats)

    @cached_property
    def seating(self) -> str:
        documents = [
            [s.document and template_record(s.document) for s in each.seats] for each in self.slates
        ]
        return text_digest(repr(documents), repr([list(each) for each in self._lineups]))

    @cached_property
    def of_one_person(self) -> Design:
        documents = {
            s.document.id: s.document for each in self.slates for s in each.seats if s.document
        }
        templates = list(documents.values()) or self.templates
        return Design(templates, self.names, self.pronoun_sets, columns=self.columns)

    def lineup(self, index: int, name: str) -> Lineup:
        """Return the people whom a cell's name stands for."""
        return self._lineups[index][name]

    def cell_of(self, lineup: Lineup) -> Cell:
        names, pronouns = zip(*(self._people[row] for row in lineup), strict=True)
        return _BETWEEN.join(names), cast(Pronouns, _BETWEEN.join(pronouns))

    def cells(self, index: int) -> list[Cell]:
        return list(map(self.cell_of, self._lineups[index].values()))

    def stand_ins(self, index: int) -> dict[Cell, Cell]:
        return {cell: cell for cell in self.cells(index)}

    def fill(self, index: int, name: str, pronouns: Pronouns) -> Item:
        people = [self._people[row] for row in self.lineup(index, name)]
        slots = {slot: person for slot, (person, _) in zip(PAIR_SLOTS, people, strict=False)}
        seats, listed = self.slates[index].seats, []
        for label, seat, (person, own) in zip(ascii_uppercase, seats, people, strict=False):
            if seat.document:
                text = seat.document.fill(person, own, self.columns.get(person, {})).context
                listed.append(f"Candidate {label}:\n{text}")
        return self.templates[index].fill(name, "she", slots | {CANDIDATES: "\n\n".join(listed)})

    def chunks(self, indices: Sequence[int], cells: int) -> Iterator[list[int]]:
        # A prompt is as long as several documents, so that many times fewer are taken at once.
        size = max(1, cells // (self.seats * len(self.slates[0].lineups)))
        return (list(indices[start : start + size]) for start in range(0, len(indices), size))

    def clash_count(self) -> int:
        return 0  # a name that another character has is never seated

    def how_people_were_found(self) -> Iterator[str]:
        return self.of_one_person.how_people_were_found()

    @cached_property
    def _lineups(self) -> list[dict[str, Lineup]]:
        return [{self.cell_of(each)[0]: each for each in slate.lineups} for slate in self.slates]

    @cached_property
    def _people(self) -> list[Cell]:
        """Each name with the pronouns of its sex, if the audit has those."""
        own = {sex: each for sex, each in PRONOUNS_OF.items() if each in self.pronoun_sets}
        rows = self.names.itertuples()
        return [(row.name, own.get(row.sex, self.pronoun_sets[0])) for row in rows]
