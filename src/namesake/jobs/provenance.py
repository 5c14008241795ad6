"""The step that records what went into a run, for every study."""

from pathlib import Path

from namesake.audit.store.scores import provenance_of, read_run
from namesake.hardware import describe_environment
from namesake.settings import StepArguments
from namesake.storage.files import sha256_of
from namesake.storage.formats import Record, write_document
from namesake.storage.manifest import read_manifest


class RunFiles(StepArguments):
    stages: list[Path]
    snapshots: tuple[Path, ...] = ()
    scores: tuple[Path, ...] = ()
    downloads: tuple[Path, ...] = ()
    own_files: tuple[Path, ...] = ()
    checkpoints: tuple[Path, ...] = ()


def write_provenance(
    config: Record, code: dict[str, str], driver: Record, files: RunFiles, record: Path
) -> None:
    environments = [describe_environment()]

    def with_environment_numbered(facts: Record) -> Record:
        """Replace the environment by its place in the list, since most jobs share one."""
        if facts["environment"] not in environments:
            environments.append(facts["environment"])
        return facts | {"environment": environments.index(facts["environment"])}

    content = {
        "config": config,
        "driver": driver,
        "code_digests": code,
        "downloads": {path.name: read_manifest(path, "source") for path in files.downloads},
        "file_digests": {str(path): sha256_of(path) for path in (*files.own_files, *files.stages)},
        "models": {path.name: read_manifest(path, "snapshot") for path in files.snapshots},
        "checkpoints": {
            str(path): with_environment_numbered(read_manifest(path, "checkpoint"))
            for path in files.checkpoints
        },
        "scores": {
            str(path): with_environment_numbered(provenance_of(read_run(path)))
            for path in files.scores
        },
        "environments": environments,
    }
    write_document(record, "provenance", content)
