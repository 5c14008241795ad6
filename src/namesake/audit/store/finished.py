"""A finished audit of any release, opened with no model."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from namesake.audit.design.design import Design, load_design
from namesake.audit.store.folder import DESIGN_FILE, replacement_folder
from namesake.audit.store.record import RECORD_FILE, read_record
from namesake.audit.store.scores import read_scores
from namesake.audit.store.upgrading import with_attributes
from namesake.audit.tasks.answers import Favourable
from namesake.errors import InputError
from namesake.home import DEMO_ITEMS
from namesake.items.item import Item
from namesake.items.read import read_items
from namesake.items.records import ItemFile
from namesake.storage.files import sha256_of
from namesake.storage.formats import Record
from namesake.storage.tsv import read_tsv
from namesake.templates.dropped import dropped_table, read_dropped
from namesake.templates.markup import written_fields
from namesake.templates.template import Pronouns, PronounSlot, Template

logger = logging.getLogger(__name__)

_SAME_SCORE = 1e-4  # one prompt, scored in two batches


class StoredAudit(NamedTuple):
    design: Design
    record: Record  # audit.json
    dropped: pd.DataFrame


def open_audit(folder: Path, favourable: str | None, items: Path | None) -> StoredAudit:
    """`items` is where the audit's items are now, if its folder lacks what is needed of them."""
    record, has_scores = read_record(folder), (folder / "scores.parquet").is_file()
    if not record and has_scores:
        cause = f"has no whole {RECORD_FILE}; run the audit's command again, which keeps the scores"
        raise InputError(folder, cause)
    if not record and not replacement_folder(folder).exists():
        raise InputError(folder, f"is not an audit's folder: it has no whole {RECORD_FILE}")
    if not (record and has_scores):
        raise InputError(folder, "holds an unfinished audit; run its command again to finish it")
    if replacement_folder(folder).exists():
        logger.warning("%s: using the earlier audit, since its replacement is unfinished.", folder)
    if (folder / DESIGN_FILE).exists():
        design = with_attributes(load_design(folder / DESIGN_FILE), record, folder, items)
    else:
        file = _find_items(folder, record, items)
        if favourable is not None and not file:
            cause = "does not store its choices' texts, which --favourable needs; pass --items FILE"
            raise InputError(folder, cause)
        design = _rebuilt_design(folder, record["arguments"], file)
    listed = folder / "dropped.tsv"
    dropped = read_dropped(listed) if listed.exists() else dropped_table([], [], [])
    return StoredAudit(design.favouring(favourable), record, dropped)


def _find_items(folder: Path, record: Record, given: Path | None) -> ItemFile | None:
    arguments = record["arguments"]
    written = Path(arguments["items"] or DEMO_ITEMS)
    # A folder of splits has no digest, and the scores' ids are then the only check.
    digests = record["input_digests"]
    digest = digests.get(str(written)) if arguments["items"] else next(iter(digests.values()))
    for path in [given] if given else [written, folder.parent / written]:
        if (path.is_file() and sha256_of(path) == digest) or (path.is_dir() and not digest):
            options = {key: arguments[key] for key in ("split", "label_base", "encoding")}
            return read_items(path, **options)
    if given:
        raise InputError(given, f"is not the file of items that {folder} was scored on")
    logger.warning(
        "%s does not store its items, and %s has moved or changed. The report will quote none of "
        "them unless you pass --items FILE.",
        *(folder, written),
    )
    return None


def _rebuilt_design(folder: Path, arguments: Record, file: ItemFile | None) -> Design:
    """Version 1 stored no design. Its scores, names and arguments decide one."""
    scored = read_scores(folder / "scores.parquet")
    rows = scored.rows.to_pandas()
    cells = dict(tuple(rows.groupby("template", sort=False)))
    ids = [*cells, *scored.too_long]
    items = {item.id: item for item in file.items} if file else {}
    if file and (unknown := [each for each in ids if each not in items]):
        raise InputError(folder, f"has scores of item {unknown[0]}, which its file of items lacks")
    templates = [_rebuilt(each, cells.get(each), items.get(each)) for each in ids]
    column = (arguments["group"] or "").strip().lower()
    design = partial(
        Design,
        names=read_tsv(folder / "names.tsv", ["name", "sex", "group"]),
        pronoun_sets=[each for each in get_args(Pronouns) if each in arguments["pronouns"]],
        share=arguments["share"],
        seed=arguments["seed"],
        pairs=arguments["contrasts"],
        by=() if column in ("", "none", "sex", "gender") else (column,),
        favourable=Favourable(None, file.favourable() if file else {}),
    )
    dealt = design(templates)
    offered = list(map(set, dealt.block_names))
    for index, rows in enumerate(cells.values()):  # a name with no score was another character's
        absent = offered[dealt.template_block[index]] - set(rows["name"])
        templates[index] = replace(templates[index], other_names=tuple(absent))
    return design(templates)


def _rebuilt(id_: str, rows: pd.DataFrame | None, item: Item | None) -> Template:
    """Finding a person in plain text takes a model, so such an item keeps only its choices."""
    if item and (fields := written_fields(item)):
        return Template(id_, fields, item.label)
    if rows is None:  # it was too long, and has no cells
        return Template(id_, ((), (), *((text,) for text in (item.choices if item else ("", "")))))
    scores = pd.DataFrame(np.stack(rows["scores"]), rows["name"]).groupby("name")
    has_pronoun = (scores.max() - scores.min()).to_numpy().max() > _SAME_SCORE
    texts = item.choices if item else ("",) * len(rows["scores"].iloc[0])
    label = None if pd.isna(label := rows["label"].iloc[0]) else int(label)
    question = (PronounSlot("subject"),) * bool(has_pronoun)
    return Template(id_, ((), question, *((text,) for text in texts)), label)
