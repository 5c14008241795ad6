"""Turn the test items into templates, and record why any item gave none."""

import logging
from pathlib import Path
from typing import Literal

from namesake.errors import InputError
from namesake.items.item import load_items
from namesake.outputs.dropped import dropped_table
from namesake.seeding import subset
from namesake.storage.manifest import verify
from namesake.storage.tsv import write_tsv
from namesake.templates.build import build_templates
from namesake.templates.store import save_templates

logger = logging.getLogger(__name__)


def run(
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
