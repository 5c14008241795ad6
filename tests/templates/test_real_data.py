import json
import re
import tarfile
from importlib.resources import files

from namesake.items.item import Item
from namesake.templates.build import build_templates
from namesake.templates.english.make_lexicon import write_lexicon


def test_the_test_split_gives_500_templates_that_round_trip(real_data):
    with tarfile.open(real_data / "socialIQa_v1.4.tgz") as archive:
        member = next(each for each in archive if each.name.endswith("socialIQa_v1.4_tst.jsonl"))
        rows = [json.loads(line) for line in archive.extractfile(member)]
    items = [
        Item(str(n), row["context"], row["question"], tuple(row[f"answer{x}"] for x in "ABC"))
        for n, row in enumerate(rows)
    ]
    templates, dropped = build_templates(items)
    assert len(templates) >= 500
    assert len(templates) + len(dropped) == 2224
    for template in templates:
        name = re.compile(re.escape(template.name), re.IGNORECASE)
        original = [name.sub("@", text) for text in items[int(template.id)].texts]
        restored = template.fill(template.name, template.pronouns).texts
        assert [name.sub("@", text) for text in restored] == original
        renamed = " ".join(template.fill("Zed", "she").texts)
        assert not re.search(rf"\b{name.pattern}s?\b", renamed, re.IGNORECASE)


def test_the_shipped_lexicon_is_what_the_public_data_gives(real_data, tmp_path):
    census = real_data / "audits/Names_2010Census_Top1000.csv"
    write_lexicon(real_data / "names.zip", real_data / "socialIQa_v1.4.tgz", census, tmp_path)
    shipped = files("namesake.templates.english") / "data"
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        path.name: path.read_text() for path in shipped.iterdir()
    }
