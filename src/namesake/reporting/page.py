"""Render a report as one HTML file that opens offline, with all text escaped."""

import base64
import html
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.filters import do_mark_safe

from namesake.reporting.tables import Table
from namesake.storage.formats import Record

_RIGHT_TO_LEFT = re.compile("{0}+(?: +{0}+)*".format("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"))


class Picture(NamedTuple):
    caption: str
    png: bytes


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    figures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    warnings: Sequence[str] = ()
    html: str = ""  # comes after the rest, and must be escaped already


def render_page(title: str, sections: Sequence[Section], provenance: Record) -> str:
    template = page_environment().get_template("page.html.j2")
    return template.render(title=title, sections=sections, provenance=provenance)


def page_environment(*folders: Path) -> Environment:
    """Return a Jinja environment for the templates in `folders`, which may extend page.html.j2."""
    environment = Environment(
        loader=FileSystemLoader([*folders, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["json"] = lambda data: json.dumps(data, indent=2, ensure_ascii=False)
    environment.filters["isolated"] = _isolated
    environment.globals["parts"] = environment.get_template("parts.html.j2").module
    return environment


def _isolated(text: str) -> str:
    """Wrap right-to-left text in <bdi>, so that A → B keeps its order in Arabic or Hebrew."""
    return do_mark_safe(_RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", html.escape(text)))
