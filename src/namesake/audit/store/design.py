"""audit_design.json: the design, exactly as its blocks were dealt."""

from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from namesake.audit.design.attributes import Attributes
from namesake.audit.design.design import Design
from namesake.audit.design.shortlists.slates import Slate, SlateDesign
from namesake.audit.replies.locating import Locator
from namesake.audit.tasks.answers import Favourable
from namesake.audit.tasks.choose import find_task
from namesake.audit.tasks.protocol import Task
from namesake.errors import InputError, NamesakeError
from namesake.storage.formats import Record, read_document, write_document
from namesake.templates.template import template_from_record, template_record

DESIGN_FILE = "audit_design.json"
_PLAIN_FIELDS = ("pronoun_sets", "seed", "own_pronouns", "pairs", "by")
_OPTIONAL_FIELDS = (
    *("columns", "merits", "shortened", "credits"),
    *("look", "is_private", "added", "most_k"),
)


def save_design(path: Path, design: Design) -> None:
    content = {
        **{key: getattr(design, key) for key in (*_PLAIN_FIELDS, *_OPTIONAL_FIELDS)},
        "task": {"kind": design.task.name, **asdict(design.task)},
        "favourable": design.favourable._asdict(),
        "locator": design.locator._asdict(),
        "attributes": design.attributes and design.attributes._asdict(),
        "share": 1 / design.blocks,
        "names": design.names.assign(block=design.name_block).to_dict("records"),
        "templates": list(map(template_record, design.templates)),
        "template_blocks": design.template_block.tolist(),
    }
    if isinstance(design, SlateDesign):
        content["slates"] = [slate.as_record() for slate in design.slates]
    write_document(path, "design", content, design.is_private)


def load_design(path: Path) -> Design:
    stored = read_document(path, "design")
    try:
        names = pd.DataFrame(stored["names"])
        slates = list(map(Slate.from_record, stored.get("slates", ())))
        make: Any = partial(SlateDesign, slates=slates) if slates else Design
        return make(
            list(map(template_from_record, stored["templates"])),
            names,
            **{key: stored[key] for key in ("share", *_PLAIN_FIELDS)},
            **{key: stored[key] for key in _OPTIONAL_FIELDS if key in stored},
            favourable=Favourable(**stored["favourable"]),
            task=_stored_task(path, stored.get("task") or {"kind": "choice"}),
            locator=Locator(**stored.get("locator", {})),
            attributes=Attributes(**stored["attributes"]) if stored.get("attributes") else None,
            name_block=names["block"].to_numpy(),
            template_block=np.array(stored["template_blocks"]),
        )
    except (KeyError, TypeError) as error:
        raise InputError(path, f"is damaged ({error!r}); delete it and rerun") from error


def _stored_task(path: Path, stored: Record) -> Task:
    try:
        task = find_task(stored["kind"])
    except NamesakeError as error:
        raise InputError(path, f"{error}. Import the module that defines it") from None
    own = {field.name: stored[field.name] for field in fields(task) if field.name in stored}
    return task(**{key: tuple(v) if isinstance(v, list) else v for key, v in own.items()})
