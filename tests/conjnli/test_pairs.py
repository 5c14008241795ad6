import csv
import json
import zipfile
from collections import Counter

import pytest
import yaml
from serving import serve

from namesake.downloads.data import lines_digest
from namesake.downloads.settings import Source
from namesake.errors import InputError, NamesakeError
from namesake.home import WORKFLOW
from namesake.jobs.downloads import download_data
from namesake.storage.files import sha256_of
from namesake.storage.manifest import verify
from namesake.studies.conjnli.pairs import Pair, load_pairs, read_pairs, read_published, store_pairs

PAIRS = [
    Pair("0", '"Hi," she said, and left.', "She left.", "entailment"),
    Pair("1", "NA", "Zoë; or not", "contradiction"),
]
SOURCES = yaml.safe_load((WORKFLOW / "config/sources.yaml").read_text())["sources"]["files"]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_spreadsheets_table(tmp_path, delimiter):
    with (tmp_path / "pairs.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [(p.label.upper(), p.hypothesis, p.premise) for p in PAIRS]
        csv.writer(file, delimiter=delimiter).writerows([("Label", "Hypothesis", "Premise"), *rows])
    assert read_pairs(tmp_path / "pairs.csv", labelled=True) == PAIRS


def test_json_lines_in_mnlis_names_where_the_gold_label_outranks_another(tmp_path):
    records = [
        {"sentence1": p.premise, "sentence2": p.hypothesis, "label": 0, "gold_label": p.label}
        for p in PAIRS
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert read_pairs(tmp_path / "pairs.jsonl", labelled=True) == PAIRS
    assert [p.label for p in read_pairs(tmp_path / "pairs.jsonl", labelled=False)] == [None] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("premise,hypothesis,label\na,b,neutral\nc,d,1", "line 3: .* number them in different"),
        ("premise,hypothesis,label\na,b,-", "line 2: has the label '-'.* or delete the row"),
        ("premise,hypothesis,label\na,,neutral", "line 2: has an empty hypothesis"),
        ("premise,hypothesis\na,b", "line 2: has no label among its fields"),
        ("text,label\na,neutral", "has no header with a premise and a hypothesis"),
    ],
)
def test_a_fault_is_named(tmp_path, text, cause):
    (tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_pairs(tmp_path / "pairs.csv", labelled=True)


def fetch(folder, name, body, pin):
    with serve({"/file": [body]}) as (address, _):
        source = Source(file=SOURCES[name]["file"], primary=f"{address}/file", records_sha256=pin)
        download_data(name=name, source=source, folder=folder / name)
    return folder / name


def test_mnli_is_fetched_and_read_from_its_archive_without_quoting(tmp_path):
    members = {"train": PAIRS, "dev_matched": PAIRS[:1], "dev_mismatched": PAIRS[1:]}
    with zipfile.ZipFile(path := tmp_path / "made.zip", "w") as archive:
        for name, pairs in members.items():
            rows = [f"7\t( a )\t{p.premise}\t{p.hypothesis}\tneutral\t{p.label}\n" for p in pairs]
            header = "index\tsentence1_parse\tsentence1\tsentence2\tlabel1\tgold_label\n"
            archive.writestr(f"MNLI/{name}.tsv", header + "".join(rows))
    with pytest.raises(NamesakeError, match="other records than the pinned release"):
        fetch(tmp_path, "mnli", path.read_bytes(), SOURCES["mnli"]["records_sha256"])
    source = fetch(tmp_path, "mnli", path.read_bytes(), sha256_of(path))
    for member, pairs in members.items():
        name, target = f"mnli_{member.removeprefix('dev_')}", tmp_path / "pairs.jsonl"
        store_pairs(name=name, origin="published", source=source, pairs=target, limit=9, seed=0)
        assert [pair[1:] for pair in load_pairs(target)] == [pair[1:] for pair in pairs]


def test_a_file_without_a_pin_is_recorded_but_a_web_page_is_refused(tmp_path):
    record = verify(fetch(tmp_path, "roles-train", b"1\tword\n", None), "source")
    assert (len(record["records_sha256"]), record["pinned_release"]) == (64, False)
    with pytest.raises(NamesakeError, match="is a web page"):
        fetch(tmp_path, "roles-train", b"<html>Sign in</html>", None)


def test_the_published_files_match_their_pins_and_the_papers_counts(real_data):
    for name in ("conjnli-dev", "conjnli-test", "conjnli-adversarial", "roles-test"):
        assert lines_digest(real_data / SOURCES[name]["file"]) == SOURCES[name]["records_sha256"]
    dev = read_published(real_data / "conjnli/conj_dev.tsv", labelled=True)
    counts = {"entailment": 204, "neutral": 281, "contradiction": 138}
    assert Counter(pair.label for pair in dev) == counts
    assert len(read_published(real_data / "conjnli/conj_test.tsv", labelled=False)) == 1000
    path = real_data / "conjnli/adversarial_train_15k.tsv"
    rows = ["\t".join(pair[1:]) for pair in read_published(path, labelled=True)]
    assert rows == path.read_text(encoding="utf-8").rstrip("\n").split("\n")[1:]
    assert len(rows) == 15000


def test_version_1_of_stored_pairs(tmp_path):
    (tmp_path / "pairs.jsonl").write_text(
        '{"format": "namesake-pairs", "version": 1, "records": 1}\n'
        '{"id": "7", "premise": "p", "hypothesis": "h", "label": "neutral"}\n'
    )
    assert load_pairs(tmp_path / "pairs.jsonl") == [Pair("7", "p", "h", "neutral")]
