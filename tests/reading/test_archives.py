import gzip
import io
import re
import tarfile
import zipfile

import pytest

from namesake.errors import InputError
from namesake.reading import limits
from namesake.reading.archives import read_members

WANTED = re.compile(r"\w+\.txt")
FILES = {"top/A.txt": b"one" * 50, "b.txt": b"two", "__MACOSX/._b.txt": b"x", "c.pdf": b"x"}


def as_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def as_tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def as_tgz(files):
    return gzip.compress(as_tar(files))


@pytest.fixture
def members(tmp_path):
    def read(data):
        (tmp_path / "download").write_bytes(data)
        return {name: m.data for name, m in read_members(tmp_path / "download", WANTED).items()}

    return read


@pytest.mark.parametrize("pack", [as_zip, as_tar, as_tgz])
def test_members_are_found_by_base_name(members, pack):
    assert members(pack(FILES)) == {"a.txt": b"one" * 50, "b.txt": b"two"}


def test_a_folder_is_searched_but_for_hidden_folders(tmp_path):
    for name in ("top/a.txt", ".ipynb_checkpoints/b.txt"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("one")
    assert list(read_members(tmp_path, WANTED)) == ["a.txt"]


@pytest.mark.parametrize("pack", [as_zip, as_tgz])
def test_a_cut_at_any_point_is_noticed(members, pack):
    data = pack(FILES)
    for length in range(0, len(data), 7):
        with pytest.raises(InputError):
            members(data[:length])


REFUSED = {
    "end marker is missing": as_tar(FILES)[:1024],
    "damaged.*CRC": as_zip(FILES).replace(b"two", b"tw0"),
    "two different files named a.txt": as_zip({"x/a.txt": b"1", "y/a.txt": b"2"}),
    "single compressed file": gzip.compress(b"text"),
    "web page": b"<html><body>Access denied</body></html>",
    "not a zip or tar": b"text",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_cause(members, message):
    with pytest.raises(InputError, match=message):
        members(REFUSED[message])


@pytest.mark.parametrize("pack", [as_zip, as_tar, as_tgz])
@pytest.mark.parametrize(("limit", "value"), [("MAX_UNPACKED_BYTES", 100), ("MAX_MEMBERS", 3)])
def test_limits(members, monkeypatch, pack, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="limit"):
        members(pack(FILES))
