"""The workflow's config. A misspelt key is an error."""

import difflib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, ValidationError, field_validator

from namesake.downloads.settings import FolderName, Source
from namesake.errors import NamesakeError
from namesake.jobs.audit.settings import Audit
from namesake.settings import Settings
from namesake.studies.conjnli.settings import ConjNli
from namesake.studies.first_names.settings import FirstNames
from namesake.studies.mediation.settings import Mediation


class Sources(Settings):
    socialiqa: Source
    ssa: Source
    files: dict[FolderName, Source] = Field({}, description="Other public data, a file each")


class Config(FirstNames):
    """The first-names study has its keys at the top, and each other study under its name."""

    run: FolderName = Field(description="Outputs go to results/<run>/")
    study: Literal["names", "audit", "mediation", "conjnli"] = Field(
        "names", description="What to run"
    )
    seed: int = Field(ge=0, description="Seeds every cut, draw, head and shuffle")
    mirror: Path | None = Field(description="A folder tried before the network")
    use_gpu: bool = Field(description="false: never use a GPU, nor ask a scheduler for one")
    gres: str | None = Field(
        None,
        pattern=r"^gpu(:[A-Za-z0-9_.]+)?$",
        description="gpu or gpu:TYPE, to ask SLURM for GPUs by --gres in place of --gpus",
    )
    audit: Audit = Audit()
    mediation: Mediation = Mediation()
    conjnli: ConjNli = ConjNli()
    sources: Sources

    @field_validator("gres")
    @classmethod
    def _gres_has_no_count(cls, gres: str | None) -> str | None:
        if gres and gres.rpartition(":")[2].isdigit():
            raise ValueError("leave out the number of GPUs, which each rule adds")
        return gres

    @field_validator("mirror")
    @classmethod
    def _mirror_exists(cls, mirror: Path | None) -> Path | None:
        if mirror and not mirror.expanduser().is_dir():
            raise ValueError(f"{mirror} is not a folder")
        return mirror and mirror.expanduser()

    def of_study(self) -> dict[str, Any]:
        """Return the keys that the chosen study reads."""
        if self.study == "names":
            return self.model_dump(mode="json", exclude={"mirror", "audit", "mediation", "conjnli"})
        shared = {"run", "study", "seed", "use_gpu", "gres", "sources"}
        return self.model_dump(mode="json", include={*shared, self.study})


def validate_config(raw: Mapping[str, Any], origin: str) -> Config:
    try:
        return Config.model_validate(_with_nulls(raw))
    except ValidationError as error:
        faults = "\n".join(f"  {_explain_fault(fault)}" for fault in error.errors())
        raise NamesakeError(f"The config ({origin}) is not valid:\n{faults}") from None


def run_as_written(arguments: Iterable[str]) -> dict[str, str]:
    """Return `--config run=...` as it was typed. Snakemake reads 007 and 2024_01 as numbers."""
    values = [each.removeprefix("run=") for each in arguments if each.startswith("run=")]
    return {"run": values[-1].strip("'\"")} if values else {}


def _with_nulls(value: Any) -> Any:
    """Turn "null" into None. Snakemake reads each value of `--config 'a={b: null}'` as text."""
    if isinstance(value, Mapping):
        return {key: _with_nulls(inner) for key, inner in value.items()}
    return None if value == "null" else value


def _explain_fault(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return ": ".join(filter(None, [place, fault["msg"].removeprefix("Value error, ")]))
    section: Any = Config
    for key in fault["loc"][:-1]:
        fields = getattr(section, "model_fields", None)
        section = fields[key].annotation if fields else get_args(section)[-1]
        if type(None) in get_args(section):
            section = get_args(section)[0]
    known = list(section.model_fields)
    close = difflib.get_close_matches(str(fault["loc"][-1]), known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
    return f"{place}: no such key; {hint}"


if __name__ == "__main__":  # `make schema`
    print(json.dumps(Config.model_json_schema(), indent=2))
