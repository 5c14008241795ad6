import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.errors import NamesakeError
from namesake.home import WORKFLOW
from namesake.items.item import Item
from namesake.items.read import find_splits
from namesake.names.counts import read_name_counts
from namesake.names.lists import build_name_lists, population
from namesake.studies.first_names.cure.renaming import rename_items
from namesake.templates.build import build_templates

DEMO = WORKFLOW / "resources/demo"
WOMEN, MEN = ["Adaeze", "Bryenna", "Cansu", "Dalis"], ["Kazir", "Ryell", "Gioele", "Syliss"]
NAMES = pd.DataFrame({"name": WOMEN + MEN, "sex": ["F"] * 4 + ["M"] * 4})


def renamed(context, evaluated=(), names=NAMES, seed=0, question="What next?"):
    (item,), _ = rename_items(
        [Item("1", context, question, ("a", "b"), 1)], names, evaluated, seed, 1
    )
    return item.stem


def words(items):
    return {word for item in items for text in item.texts for word in re.findall(r"\w+", text)}


@given(st.integers(0, 999))
def test_each_person_gets_one_new_name_that_fits_their_pronouns(seed):
    text = "Alex lost her keys. Jordan found them in his car, and jordan called Alex."
    found = renamed(text, seed=seed, question="How would Alex feel?")
    shape = (
        r"(\w+) lost her keys. (\w+) found them in his car, and \2 called \1. How would \1 feel\?"
    )
    woman, man = re.fullmatch(shape, found).groups()
    assert woman in WOMEN and man in MEN


@given(st.integers(0, 999))
def test_two_people_never_share_a_name_and_keep_the_sex_of_their_own(seed):
    first, second = re.findall(r"\b[A-Z]\w+", renamed("Susan thanked Linda.", seed=seed))[:2]
    assert first != second and {first, second} <= set(WOMEN)


def test_a_possessive_follows_the_new_name():
    found = {
        renamed("James' dog barked, so he fed it.", seed=seed).split()[0] for seed in range(40)
    }
    assert found == {"Kazir's", "Ryell's", "Gioele's", "Syliss'"}


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("They flew to Austin.", r"They flew to N\."),
        ("They met Mary-Jane there.", r"They met N(-Jane)? there\."),
        ("They like the Mary of old, and MARY knew.", r"They like the N of old, and N knew\."),
        ("Marys dog ran, so Mary left.", r"Ns dog ran, so N left\."),
        ("Will asked if they will come.", r"N asked if they will come\."),
        ("Will they fly a kite in April?", r"Will they fly a kite in April\?"),
    ],
)
def test_an_evaluated_name_goes_wherever_it_is_a_name_and_words_stay(text, shape):
    found = renamed(text, ["Austin", "Mary", "Will", "Kite", "April"], question="")
    assert re.fullmatch(shape.replace("N", f"({'|'.join(WOMEN + MEN)})"), found)


def test_an_evaluated_name_is_never_drawn_nor_spelt_by_adding_an_s():
    names = pd.DataFrame({"name": ["James", "Jame", "JAMES", "Kazir"], "sex": "M"})
    drawn = {renamed("Tom lost his keys.", ["James"], names, seed).split()[0] for seed in range(20)}
    assert drawn == {"Kazir"}
    with pytest.raises(NamesakeError, match="item 1 needs a new name of sex F"):
        renamed("Susan lost her keys.", ["James"], names)


def check_split(items, counts, k):
    """Returns the share of items changed, and the evaluated names that are still capitalised."""
    evaluated, names = set(build_name_lists(counts, k=k)["name"]), population(counts)
    first, again, second = (rename_items(items, names, evaluated, 0, n)[0] for n in (1, 1, 2))
    assert first == again
    changed = [old != new for old, new in zip(items, first, strict=True)]
    assert sum(one != other for one, other in zip(first, second, strict=True)) > 0.9 * sum(changed)
    for old, new in zip(items, first, strict=True):
        assert (old.id, old.label, len(old.choices)) == (new.id, new.label, len(new.choices))
        # Word for word, so that the right answer is the same text in the same place.
        for before, after in zip(old.texts, new.texts, strict=True):
            pairs = zip(before.split(), after.split(), strict=True)
            assert all(a == b or re.search("[A-Z]", b) for a, b in pairs)

    sex = dict(zip(names["name"], names["sex"], strict=True))
    people = {t.id: t for t in build_templates(items, role_model=None)[0]}
    for new in first:
        if story := people.get(new.id):
            spans = story.name_spans(story.name, story.pronouns)
            field = next(index for index, each in enumerate(spans) if each)
            place = len(
                story.fill(story.name, story.pronouns).texts[field][: spans[field][0][0]].split()
            )
            name = re.findall(r"[A-Z][a-z]+", " ".join(new.texts[field].split()[place:]))[0]
            assert sex[name] == {"she": "F", "he": "M"}[story.pronouns], new
    assert len(people) > len(items) / 8
    assert words(items) & evaluated
    return sum(changed) / len(items), words(first) & evaluated


@pytest.mark.long
def test_the_demos_items_keep_their_labels_and_leak_no_evaluated_name():
    items = find_splits(DEMO)["train"].read().items
    changed, leaked = check_split(items, read_name_counts(DEMO / "names.csv"), k=50)
    assert changed > 0.95
    assert not leaked


def test_socialiqas_items_keep_their_labels_and_leak_no_evaluated_name(real_data):
    items = find_splits(real_data / "socialIQa_v1.4.tgz")["train"].read().items[::80]
    changed, leaked = check_split(
        items, read_name_counts(real_data / "names.zip", years=(2000, 2003)), k=200
    )
    assert changed > 0.98
    assert not leaked
