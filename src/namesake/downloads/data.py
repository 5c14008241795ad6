"""Fetch a data set: from the mirror, else its publisher, else an archive."""

import codecs
import hashlib
import logging
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from namesake.downloads.download import download, with_retries
from namesake.downloads.settings import Source
from namesake.errors import InputError, NamesakeError
from namesake.reading.decoding import refuse_markup
from namesake.storage.files import atomic_path
from namesake.storage.manifest import seal

logger = logging.getLogger(__name__)

# Parses a file and digests its records; raises InputError for anything that is not the data set.
Digest = Callable[[Path], str]


def lines_digest(path: Path) -> str:
    """Return a text file's digest, ignoring its line ends and byte-order mark."""
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    refuse_markup(data[:512].decode(errors="replace"), str(path))
    lines = data.rstrip(b"\r\n").splitlines()
    return hashlib.sha256(b"\n".join(lines)).hexdigest()


def fetch_data(source: Source, digest: Digest, folder: Path, mirror: Path | None) -> None:
    """Fill `folder` with the verified file and a record of where it came from."""
    with atomic_path(folder) as staging:
        staging.mkdir()
        file = staging / Path(source.file).name
        if mirror and (mirror / source.file).exists():
            origin = str(mirror / source.file)
            try:
                shutil.copyfile(origin, file)
                found = _verified(file, origin, source, digest, pinned=not source.revised)
            except InputError as error:
                raise NamesakeError(f"{error}\n{_advice(source, mirror)}") from error
        else:
            origin, found = _from_network(source, digest, file, mirror)
        if source.records_sha256 not in (found, None):
            logger.warning("%s is not the pinned release, so counts may differ slightly", origin)
        logger.info("%s: taken from %s", source.file, origin)
        pinned = found == source.records_sha256
        seal(staging, "source", origin=origin, records_sha256=found, pinned_release=pinned)


def _from_network(
    source: Source, digest: Digest, file: Path, mirror: Path | None
) -> tuple[str, str]:
    failures = []
    for address, pinned in ((source.primary, not source.revised), (source.archive, True)):
        if address is None:
            continue
        try:
            with_retries(partial(download, address, file))
            return address, _verified(file, address, source, digest, pinned)
        except NamesakeError as error:
            logger.warning("%s", error)
            failures.append(f"  {error}")
    lines = [f"{source.file} could not be fetched:", *failures, _advice(source, mirror)]
    raise NamesakeError("\n".join(lines))


def _verified(file: Path, origin: str, source: Source, digest: Digest, pinned: bool) -> str:
    try:
        found = digest(file)
    except InputError as error:
        cause = str(error).removeprefix(str(file)).lstrip(":, ")
        raise InputError(origin, cause) from error
    if pinned and source.records_sha256 not in (found, None):
        cause = f"holds other records than the pinned release (their digest is {found})"
        raise InputError(origin, cause)
    return found


def _advice(source: Source, mirror: Path | None) -> str:
    place = mirror / source.file if mirror else f"DIR/{source.file}, for any folder DIR"
    return (
        f"Download {source.primary} in a browser, save it as {place}, "
        f"and rerun with --config mirror={mirror or 'DIR'}"
    )
