"""Give the people in training items new names, drawn afresh for each epoch."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from namesake.errors import InputError, NamesakeError
from namesake.items.item import Item, load_items, save_items
from namesake.names.lists import load_name_lists, population
from namesake.seeding import derive_seed
from namesake.storage.formats import write_document
from namesake.studies.first_names.births import Births
from namesake.studies.first_names.cure import RenamingCounts
from namesake.studies.first_names.cure.characters import Character, find_characters, spellings
from namesake.templates.english.lexicon import WORDS
from namesake.templates.english.nouns import NOT_PEOPLE
from namesake.templates.plain_text.slots import Edit, cut

logger = logging.getLogger(__name__)


def rename_items(
    items: Sequence[Item], names: pd.DataFrame, evaluated: Iterable[str], seed: int, epoch: int
) -> tuple[list[Item], RenamingCounts]:
    """Return the items with new names, none of them evaluated. `names` has name and sex."""
    held_out = spellings(evaluated)
    pools = _pools(names, held_out)
    renamed: list[Item] = []
    used: list[str] = []
    items_changed = people_kept = 0
    for item in items:
        characters, kept = find_characters(item, held_out)
        drawn = _draw(item, characters, pools, derive_seed(seed, "cure", epoch, item.id))
        renamed.append(_rename(item, characters, drawn))
        used += drawn.values()
        items_changed += bool(drawn)
        people_kept += kept
    return renamed, RenamingCounts(
        len(items), items_changed, len(used), people_kept, len(set(used)), len(pools[""])
    )


def write_renamed_items(
    births: Births, train: Path, lists: Path, renamed: Path, counts: Path, seed: int, epoch: int
) -> None:
    """Write one epoch's training items for the cure, with new names."""
    names = population(births.read())
    items, tally = rename_items(
        load_items(train), names, load_name_lists(lists)["name"], seed, epoch
    )
    logger.info("epoch %d: %s", epoch, tally)
    if not tally.items_changed:
        raise InputError(train, "has no first name to replace, so the cure would be the baseline")
    save_items(renamed, items)
    write_document(counts, "renaming", tally._asdict())


def _pools(names: pd.DataFrame, held_out: set[str]) -> dict[str, list[str]]:
    """Return the names that may be drawn, for F, for M, and under "" for either."""
    # "Rileys car" takes an s after the new name, and Jame would then spell James.
    barred = held_out | {key + "s" for key in held_out} | {k.removesuffix("s") for k in held_out}
    barred |= WORDS | NOT_PEOPLE
    free = names[[barred.isdisjoint(spellings([name])) for name in names["name"]]]
    pools = {sex: sorted(free["name"][free["sex"] == sex]) for sex in ("F", "M")}
    return pools | {"": pools["F"] + pools["M"]}


def _draw(
    item: Item, characters: Mapping[str, Character], pools: Mapping[str, list[str]], seed: int
) -> dict[str, str]:
    """Draw each character a name, uniformly within their sex, that nobody in the item has."""
    taken, drawn = spellings(item.texts), {}
    for key, character in characters.items():
        # Sources hold more women's names than men's, so the sex is drawn first.
        sex = character.sex or "FM"[derive_seed(seed, key, "sex") % 2]
        pool = pools[sex]
        start = derive_seed(seed, key) % max(len(pool), 1)
        candidates = (pool[i] for i in chain(range(start, len(pool)), range(start)))
        name = next((name for name in candidates if taken.isdisjoint(spellings([name]))), None)
        if name is None:
            raise NamesakeError(
                f"training item {item.id} needs a new name of sex {sex}, and the source of names "
                f"has only {len(pool)} that are not evaluated; lower names.k or give more names"
            )
        drawn[key] = name
        taken |= spellings([name])
    return drawn


def _rename(item: Item, characters: Mapping[str, Character], drawn: Mapping[str, str]) -> Item:
    edits: list[Edit] = [
        (field, start, end, drawn[key] + slot.ending(drawn[key].endswith("s")))
        for key, character in characters.items()
        for field, start, end, slot in character.mentions
    ]
    context, question, *choices = ("".join(map(str, parts)) for parts in cut(item, edits))
    return replace(item, context=context, question=question, choices=tuple(choices))
