import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.errors import InputError, NamesakeError
from namesake.items.item import Item
from namesake.storage.formats import write_records
from namesake.templates.template import (
    NameSlot,
    PronounSlot,
    Template,
    VerbSlot,
    load_templates,
    save_templates,
)

TEMPLATE = Template(
    id="7",
    fields=(
        (
            NameSlot("'"),
            " cat fled. ",
            PronounSlot("subject", "title"),
            " ",
            VerbSlot("is", "are"),
            " sad.",
        ),
        ("Why ", NameSlot(), ", of all people, ", NameSlot(), "?"),
        ("it is ", PronounSlot("independent")),
        ("Bo blames ", PronounSlot("object", "upper")),
    ),
    label=1,
    name="James",
    pronouns="he",
    other_names=("Bo",),
)


def test_fill_sets_every_kind_of_slot():
    assert TEMPLATE.fill("Ida", "they") == Item(
        "7",
        "Ida's cat fled. They are sad.",
        "Why Ida, of all people, Ida?",
        ("it is theirs", "Bo blames THEM"),
        1,
    )
    assert TEMPLATE.fill("James", "he").context == "James' cat fled. He is sad."
    assert TEMPLATE.has_pronoun


@given(st.text(min_size=1), st.text())
def test_names_and_text_are_never_read_as_markup(name, text):
    template = Template("0", ((text, NameSlot(), "{name} $name \\1"), (), ()))
    assert template.fill(name, "she").context == text + name + "{name} $name \\1"


@given(st.text(min_size=1), st.sampled_from(["she", "he", "they"]))
def test_spans_locate_each_name(name, pronouns):
    texts = TEMPLATE.fill(name, pronouns).texts
    spans = TEMPLATE.name_spans(name, pronouns)
    found = [[text[a:b] for a, b in field] for text, field in zip(texts, spans, strict=True)]
    assert found == [[name], [name, name], [], []]


def test_clashes_only_with_other_characters():
    assert [TEMPLATE.clashes(name) for name in ("BO", "Bob", "James")] == [True, False, False]


def test_fill_refuses_pronouns_that_the_template_cannot_take():
    template = Template("3", ((NameSlot(),), (), ()), why_not_they="A verb is unclear.")
    assert template.why_not("she") is None
    with pytest.raises(NamesakeError, match=r"Item 3 .*A verb is unclear"):
        template.fill("Ida", "they")
    with pytest.raises(NamesakeError, match="she, he or they"):
        template.fill("Ida", "it")


def test_stored_templates_come_back_equal(tmp_path):
    TEMPLATE.fill("Ida", "she")
    save_templates(tmp_path / "t.jsonl", [TEMPLATE])
    assert load_templates(tmp_path / "t.jsonl") == [TEMPLATE]


def test_a_damaged_record_is_reported_with_its_line(tmp_path):
    write_records(tmp_path / "t.jsonl", "templates", [{"id": "0", "fields": [[{"slot": "x"}]]}])
    with pytest.raises(InputError, match="line 2"):
        load_templates(tmp_path / "t.jsonl")
