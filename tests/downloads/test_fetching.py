import io
import json
import zipfile
from contextlib import contextmanager
from functools import partial

import huggingface_hub
import pytest
import tiny
import yaml
from serving import send, serve

from namesake.downloads import download, hub
from namesake.downloads.data import fetch_data
from namesake.downloads.settings import Source
from namesake.errors import InputError, NamesakeError
from namesake.home import WORKFLOW
from namesake.items.read import socialiqa_digest
from namesake.names.ssa import yearly_digest
from namesake.storage.files import sha256_of
from namesake.storage.manifest import data_file, verify


def release(count, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        archive.writestr("yob1880.txt", f"Mary,F,{count}\r\nJohn,M,9\r\n")
    return buffer.getvalue()


GOOD, REVISED, PAGE = release(7), release(8), b"<html><body>Access denied</body></html>"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE", 0)


@pytest.fixture
def fetch(tmp_path):
    (tmp_path / "pinned.zip").write_bytes(GOOD)

    def fetch(primary=(404,), archive=(404,), mirror=None, revised=False):
        with serve({"/primary": primary, "/archive": archive}) as (address, asked):
            source = Source(
                file="names.zip",
                primary=f"{address}/primary",
                archive=f"{address}/archive",
                records_sha256=yearly_digest(tmp_path / "pinned.zip"),
                revised=revised,
            )
            fetch_data(source, yearly_digest, tmp_path / "out" / "ssa", mirror)
        return asked, verify(tmp_path / "out" / "ssa", "source")

    return fetch


def test_the_mirror_comes_first_and_may_be_packed_otherwise(fetch, tmp_path):
    (tmp_path / "names.zip").write_bytes(release(7, zipfile.ZIP_STORED))
    asked, record = fetch([GOOD], mirror=tmp_path)
    assert (asked, record["pinned_release"]) == ([], True)


def test_server_errors_and_cut_off_downloads_are_tried_again(fetch, tmp_path):
    cut_off = partial(send, body=GOOD[:40], stated_length=len(GOOD))
    asked, _ = fetch([503, cut_off, GOOD], mirror=tmp_path)
    assert asked == ["/primary"] * 3
    assert data_file(tmp_path / "out" / "ssa").read_bytes() == GOOD


@pytest.mark.parametrize("answer", [403, PAGE, GOOD[:-30], REVISED, b""])
def test_the_archive_stands_in_for_a_bad_primary(fetch, answer):
    asked, record = fetch([answer], [GOOD])
    assert asked == ["/primary", "/archive"]
    assert record["origin"].endswith("/archive")


def test_a_revised_file_is_taken_from_its_publisher_and_recorded(fetch):
    assert fetch([REVISED], revised=True)[1]["pinned_release"] is False
    with pytest.raises(NamesakeError, match="other records than the pinned"):
        fetch([403], [REVISED], revised=True)


def test_failure_says_what_to_download_and_where_to_put_it(fetch, tmp_path):
    with pytest.raises(NamesakeError, match=r"(?s)403.*Download http\S+/primary.*DIR/names\.zip"):
        fetch([403], [PAGE])
    assert list((tmp_path / "out").iterdir()) == []


def test_a_bad_file_in_the_mirror_is_refused_and_kept(fetch, tmp_path):
    (tmp_path / "names.zip").write_bytes(PAGE)
    with pytest.raises(NamesakeError, match=f"(?s)^{tmp_path}/names.zip: .*save it as"):
        fetch([GOOD], mirror=tmp_path)
    assert (tmp_path / "names.zip").read_bytes() == PAGE


def test_the_pins_are_those_of_the_real_data(real_data):
    sources = yaml.safe_load((WORKFLOW / "config/sources.yaml").read_text())["sources"]
    for name, digest in (("socialiqa", socialiqa_digest), ("ssa", yearly_digest)):
        assert digest(real_data / sources[name]["file"]) == sources[name]["records_sha256"]


@pytest.mark.long
def test_a_model_in_the_mirror_is_used_and_copied(tmp_path):
    original = tiny.save_model(tmp_path / "models" / "lab" / "small", "gpt2")
    found = hub.find_model("lab/small", mirror=tmp_path)
    hub.save_snapshot(found, "lab/small", tmp_path / "snapshot")
    (original / "config.json").write_text("edited")
    assert "model.safetensors" in verify(tmp_path / "snapshot", "snapshot")["files"]


@pytest.mark.long
def test_a_hub_models_revision_is_recorded(tmp_path):
    commit = "2290a62682d06624634c1f46a6ad5be0f47f38aa"
    hub.save_snapshot(hub.find_model("distilbert/distilgpt2", commit), "x", tmp_path / "snapshot")
    assert verify(tmp_path / "snapshot", "snapshot")["revision"] == commit


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda _: PAGE])
@pytest.mark.long
def test_a_cut_off_model_file_or_an_error_page_is_refused(tmp_path, name, damage):
    file = tiny.save_model(tmp_path, "gpt2") / name
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{name}: is cut off or is an error page"):
        hub.find_model(str(tmp_path))


@pytest.fixture
def serve_hub(tmp_path, monkeypatch):
    @contextmanager
    def start(script):
        with serve(script) as (address, asked):
            files = address + "/{repo_id}/resolve/{revision}/{filename}"
            monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
            monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
            monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
            yield asked

    return start


def test_a_gated_model_keeps_its_advice_to_log_in(serve_hub):
    def gated(handler):
        handler.send_response(401)
        handler.send_header("X-Error-Code", "GatedRepo")
        handler.send_header("Content-Length", "0")
        handler.end_headers()

    paths = ["/api/models/lab/big", "/api/models/lab/big/revision/main"]
    with (
        serve_hub(dict.fromkeys(paths, (gated,))),
        pytest.raises(NamesakeError, match=r"lab/big: is gated.*hf auth login"),
    ):
        hub.find_model("lab/big")


def test_a_model_that_the_hub_lacks_comes_with_advice(serve_hub):
    advice = r"hf download lab/none --local-dir DIR/models/lab"
    with serve_hub({}) as asked, pytest.raises(NamesakeError, match=advice):
        hub.find_model("lab/none")
    assert asked


HELD, DESCRIBED = "a" * 40, "b" * 40
LISTING = f"/api/models/lab/small/tree/{HELD}?recursive=true&expand=false"


@pytest.fixture
def stale_mirror(tmp_path):
    """It describes a commit that it does not hold."""

    def file(path, handler):
        handler.send_response(200)
        handler.send_header("X-Repo-Commit", HELD)
        handler.send_header("ETag", sha256_of(path))
        handler.send_header("Content-Length", str(path.stat().st_size))
        handler.end_headers()
        handler.wfile.write(path.read_bytes() if handler.command == "GET" else b"")

    paths = list(tiny.save_model(tmp_path / "small", "gpt2").iterdir())
    listed = [
        {"type": "file", "oid": p.name, "size": p.stat().st_size, "path": p.name} for p in paths
    ]
    page = json.dumps({"id": "lab/small", "sha": DESCRIBED}).encode()
    return {
        "/api/models/lab/small/revision/main": [page],
        LISTING: [json.dumps(listed).encode()],
        **{
            f"/lab/small/resolve/{revision}/{path.name}": [partial(file, path)]
            for path in paths
            for revision in ("main", HELD)
        },
    }


@pytest.mark.long
def test_a_model_comes_from_the_commit_that_is_served(serve_hub, stale_mirror):
    with serve_hub(stale_mirror):
        assert hub.find_model("lab/small").revision == HELD
    assert hub.find_model("lab/small").revision == HELD  # with the server gone


@pytest.mark.long
def test_a_listing_that_fails_is_named_and_leaves_nothing_in_the_way(serve_hub, stale_mirror):
    with serve_hub(stale_mirror):
        listing = stale_mirror.pop(LISTING)
        with pytest.raises(NamesakeError, match="or the hub did not list its files"):
            hub.find_model("lab/small")
        stale_mirror[LISTING] = listing
        assert hub.find_model("lab/small").revision == HELD
