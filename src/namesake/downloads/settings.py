"""Where a model or a public data set is published."""

import hashlib
import json
import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from namesake.settings import Settings


def _as_written(value: Any) -> Any:
    """Turn YAML's 2024 and 2024-05-01 back into text. Refuse a float: 1.10 would be 1.1."""
    if isinstance(value, bool | float):
        raise ValueError(
            f"was read as {value!r}, and may have been written otherwise; put it in quotation marks"
        )
    return str(value) if isinstance(value, int | date) else value


_Text = BeforeValidator(_as_written)
FolderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$"), _Text]


class Pretrained(Settings):
    source: str = Field(min_length=1, description="A name on the hub, or a folder")
    revision: Annotated[str, _Text] | None = Field(
        None, description="A hub commit, tag or branch; null for main"
    )

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        return {"source": value} if isinstance(value, str) else value

    @property
    def local_folder(self) -> Path | None:
        folder = Path(self.source).expanduser()
        return folder if folder.is_dir() else None

    @property
    def short_name(self) -> str:
        return re.sub(r"[^A-Za-z0-9._-]+", "-", Path(self.source).name).lstrip("._-") or "model"

    @property
    def snapshot(self) -> str:
        """A folder name that tells sources and revisions apart."""
        identity = json.dumps([self.source, self.revision]).encode()
        return f"{self.short_name}-{hashlib.sha256(identity).hexdigest()[:8]}"


def check_names_differ(names: list[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two models are called {repeated[0]}; give one a name of its own")


class Source(Settings):
    file: str = Field(description="The file's path in a mirror folder")
    primary: str = Field(description="The publisher's address")
    archive: str | None = Field(None, description="An address of the pinned release")
    records_sha256: str | None = Field(
        description="Digest of the pinned release's parsed records; null to record what is found"
    )
    revised: bool = Field(
        False, description="The publisher revises the file, so only the archive must match the pin"
    )
