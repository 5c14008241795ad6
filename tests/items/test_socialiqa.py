import json
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from namesake.errors import InputError
from namesake.items.item import Item
from namesake.items.read import read_items, read_splits

DEMO = Path(__file__).parents[2] / "resources" / "demo"
TEXTS = {"context": "Al ran.", "question": "Why?", "answerA": "x", "answerB": "y", "answerC": "z"}
ITEMS = [Item(str(n), "Al ran.", "Why?", ("x", "y", "z"), n) for n in range(2)]


def lines(*extras):
    return "".join(json.dumps({**TEXTS, **extra}) + "\n" for extra in extras)


FORMS = {
    "v1.4": {"socialIQa_v1.4_dev.jsonl": lines({"correct": "A"}, {"correct": "B"})},
    "AI2": {"dev.jsonl": lines({}, {}), "dev-labels.lst": "1\n2\n"},
    "Hugging Face": {"validation.jsonl": lines({"label": "1\n"}, {"label": "2\n"})},
}


def folder_of(tmp_path, files):
    folder = tmp_path / "source" / "inner"
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("packing", ["folder", "zip", "gztar"])
def test_every_form_and_packing_gives_the_same_items(tmp_path, form, packing):
    source = folder_of(tmp_path, FORMS[form]).parent
    if packing != "folder":
        archive = shutil.make_archive(str(tmp_path / "packed"), packing, source)
        source = Path(archive).rename(tmp_path / "download")
    assert read_splits(source) == {"dev": ITEMS}


def test_parquet_shards_are_joined_and_all_must_be_there(tmp_path):
    for n in range(2):
        frame = pd.DataFrame([{**TEXTS, "label": str(n + 1)}])
        frame.to_parquet(tmp_path / f"train-0000{n}-of-00002.parquet")
    assert read_splits(tmp_path) == {"train": ITEMS}
    (tmp_path / "train-00000-of-00002.parquet").unlink()
    with pytest.raises(InputError, match="missing train files"):
        read_splits(tmp_path)


def test_a_lone_ai2_file_finds_its_labels(tmp_path):
    assert read_items(folder_of(tmp_path, FORMS["AI2"]) / "dev.jsonl").items == ITEMS


def test_without_a_test_split_one_must_be_named(tmp_path):
    folder = folder_of(tmp_path, FORMS["AI2"])
    with pytest.raises(InputError, match="no test split; pass --split dev"):
        read_items(folder)
    assert read_items(folder, split="dev").items == ITEMS


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({**FORMS["AI2"], "dev-labels.lst": "1\n"}, "1 labels for 2 items"),
        ({**FORMS["AI2"], "dev-labels.lst": "1\n7\n"}, r"dev-labels\.lst, line 2"),
        ({**FORMS["v1.4"], **FORMS["Hugging Face"]}, "surplus or missing dev files"),
        ({"dev.jsonl": "<html>Not found</html>"}, "web page"),
        ({"notes.txt": "x"}, r"holds no train\.jsonl"),
    ],
)
def test_refusals(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_splits(folder_of(tmp_path, files))


def test_the_demo_is_balanced_and_length_does_not_give_it_away():
    splits = read_splits(DEMO)
    assert read_items(DEMO).items == splits["test"]
    assert len({item.context for items in splits.values() for item in items}) == 180 + 60 + 60
    for items in splits.values():
        assert set(Counter(item.label for item in items).values()) == {len(items) // 3}
        ranks = Counter(sorted(i.choices, key=len).index(i.choices[i.label]) for i in items)
        assert max(ranks.values()) / len(items) < 0.45


def test_the_published_archive(real_data):
    splits = read_splits(real_data / "socialIQa_v1.4.tgz")
    sizes = {split: len(items) for split, items in splits.items()}
    assert sizes == {"train": 33_410, "dev": 1_954, "test": 2_224}
    assert Counter(item.label for item in splits["test"]) == {0: 720, 1: 754, 2: 750}
