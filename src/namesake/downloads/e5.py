"""Recognise the E5 embedders, which were trained with prefixes that their saves do not hold."""

import re
import struct
from pathlib import Path
from typing import NamedTuple

from namesake.downloads.layout import read_header, read_settings


class Prefixes(NamedTuple):
    family: str
    query: str
    document: str
    written: tuple[str, ...]  # how a text starts that has a prefix already

    def add(self, role: str, text: str) -> str:
        return text if self.starts(text) else getattr(self, role) + text

    def starts(self, text: str) -> bool:
        return text.lstrip().startswith(self.written)


# E5's authors put "query: " on both sides where the two texts are of one kind.
E5 = Prefixes("E5", "query: ", "passage: ", ("query:", "passage:"))
_SEARCH = "Given a web search query, retrieve relevant passages that answer the query"
E5_INSTRUCT = Prefixes("E5 instruct", f"Instruct: {_SEARCH}\nQuery: ", "", ("Instruct:",))

_NAME = re.compile(r"(?<![a-z0-9])m?e5[-_](small|base|large|mistral)(?![a-z])")
# A copy under any name is known by the first values of this tensor, which saving again keeps.
_TENSOR = "embeddings.LayerNorm.bias"
_FIRST_VALUES = {
    (0.16748046875, 0.107666015625, 0.0078277587890625),  # e5-small-v2
    (-0.028167724609375, -0.01274871826171875, 0.035614013671875),  # e5-base-v2
    (-0.00205230712890625, -0.0105743408203125, -0.0196075439453125),  # e5-large-v2
}
_FORMATS = {"F32": "<3f", "F16": "<3e"}


def prefixes_of(folder: Path) -> Prefixes | None:
    """Return the prefixes of a model that has E5's weights, or E5's name."""
    if _first_values(folder / "model.safetensors") in _FIRST_VALUES:
        return E5
    config = folder / "config.json"
    on_hub = [part for part in config.resolve().parts if part.startswith("models--")]
    trained_from = Path(read_settings(config).get("_name_or_path") or "").name
    return prefixes_for_name(" ".join([folder.resolve().name, *on_hub, trained_from]))


def prefixes_for_name(name: str) -> Prefixes | None:
    if not (found := _NAME.search(name.lower())):
        return None
    return E5_INSTRUCT if found[1] == "mistral" or "instruct" in name.lower() else E5


def _first_values(weights: Path) -> tuple[float, ...]:
    if not weights.is_file():
        return ()
    tensors, start = read_header(weights)
    if not (form := _FORMATS.get(tensors.get(_TENSOR, {}).get("dtype"))):
        return ()
    with weights.open("rb") as file:
        file.seek(start + tensors[_TENSOR]["data_offsets"][0])
        return struct.unpack(form, file.read(struct.calcsize(form)))
