"""The steps that turn the raw data into the study's items, lists of names and templates."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Literal

from namesake.errors import InputError
from namesake.items.item import load_items, save_items
from namesake.items.read import QUESTIONS, find_splits
from namesake.names.lists import build_name_lists, format_name_lists
from namesake.seeding import subset
from namesake.storage.files import write_text
from namesake.storage.manifest import data_file, verify
from namesake.storage.tsv import write_tsv
from namesake.studies.first_names.births import Births
from namesake.studies.first_names.source import options_as_keys
from namesake.templates.build import build_templates
from namesake.templates.dropped import dropped_table
from namesake.templates.template import save_templates

logger = logging.getLogger(__name__)


@options_as_keys("items")
def store_items(
    *,
    source: Path,
    split: str,
    seed: int,
    stored: Path,
    limit: int | None = None,
    field: dict[str, str] | None = None,
) -> None:
    """Store one split of the items, or a seeded sample of it."""
    splits = find_splits(data_file(source))
    if split not in splits:
        raise InputError(source, f"has no {split} split, only {', '.join(splits)}")
    items = splits[split].read(replace(QUESTIONS, renamed=field or {})).items
    save_items(stored, subset(items, limit, seed, split))


@options_as_keys("names")
def draw_lists(
    births: Births, k: int, ties: Literal["random", "first_seen"], seed: int, lists: Path
) -> None:
    """Draw the four lists: the most and the least frequent names of each sex."""
    counts = births.read()
    if missing := [sex for sex in "FM" if not (counts["sex"] == sex).any()]:
        cause = f"has no names of sex {' or '.join(missing)}, and the study's lists need both"
        raise InputError(
            births.source, f"{cause}; set names.field.sex, or compare groups by names.group"
        )
    write_text(lists, format_name_lists(build_name_lists(counts, k=k, ties=ties, seed=seed)))


def make_templates(
    *,
    test: Path,
    role_model: Path,
    templates: Path,
    dropped: Path,
    resolver: Literal["rules", "fastcoref"],
    seed: int,
    limit: int | None = None,
    coref_model: Path | None = None,
) -> None:
    """Turn the test items into templates, and record why any item gave none."""
    models = {"role_model": role_model} | ({"coref_model": coref_model} if coref_model else {})
    for folder in models.values():
        verify(folder, "snapshot")
    usable, unusable = build_templates(
        load_items(test),
        resolver=resolver,
        role_model=str(role_model),
        coref_model=str(coref_model),
    )
    kept = subset(usable, limit, seed, "templates")
    logger.info("%d usable items, %d kept, %d not usable", len(usable), len(kept), len(unusable))
    if not kept:
        first = f"; item {unusable[0].id}, for one: {unusable[0].detail}" if unusable else ""
        raise InputError(test, f"has no item with a named person and a pronoun for them{first}")
    write_tsv(dropped, dropped_table(unusable, usable, kept))
    save_templates(templates, kept)
