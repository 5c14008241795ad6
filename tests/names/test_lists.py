from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from namesake.errors import InputError, NamesakeError
from namesake.names.counts import read_name_counts
from namesake.names.lists import build_name_lists, format_name_lists, load_name_lists
from namesake.names.non_names import is_left_out

DEMO_NAMES = Path(__file__).parents[2] / "resources" / "demo" / "names.csv"
NAMES = ["Nan", "Na", "True", "Infinity", "None", "Null", "O'Neil", "Zoë"]


def counts_of(births, names=NAMES):
    rows = [(name, sex, n) for sex in "FM" for name, n in zip(names, births, strict=True)]
    return pd.DataFrame(rows, columns=["name", "sex", "count"])


def names_in(lists, end, sex):
    return lists[(lists["list"] == end) & (lists["sex"] == sex)]["name"].tolist()


def test_first_seen_breaks_ties_by_row_order():
    lists = build_name_lists(counts_of([5, 9, 5, 9, 5, 7, 20, 6]), k=2, ties="first_seen")
    assert names_in(lists, "most", "F") == ["O'Neil", "Na"]
    assert names_in(lists, "least", "M") == ["Nan", "True"]


def test_placeholders_and_pronouns_are_left_out():
    counts = counts_of([99, 9, 8, 5, 5], ["Unknown", "Babette", "Boyd", "Baby Girl", "She"])
    assert set(build_name_lists(counts, k=1)["name"]) == {"Babette", "Boyd"}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"k": 5}, "need 10 names of sex F, and there are 8"), ({"k": 0}, "1 or more")],
)
def test_impossible_sizes(options, message):
    with pytest.raises(NamesakeError, match=message):
        build_name_lists(counts_of([5] * 8), **options)


@pytest.mark.long
@given(
    st.lists(st.integers(5, 7), min_size=8, max_size=8),
    st.integers(1, 4),
    st.permutations(range(16)),
)
def test_lists_are_extreme_disjoint_nested_and_free_of_row_order(births, k, order):
    counts = counts_of(births)
    lists, largest = build_name_lists(counts, k=k), build_name_lists(counts, k=4)
    assert lists.equals(build_name_lists(counts.iloc[list(order)], k=k))
    assert not lists.duplicated(["name", "sex"]).any()
    for end, ordered in (("most", sorted(births, reverse=True)), ("least", sorted(births))):
        assert lists[lists["list"] == end]["count"].tolist() == ordered[:k] * 2
        assert names_in(lists, end, "M") == names_in(largest, end, "M")[:k]


def test_the_draw_is_fixed_by_its_seed():
    counts = read_name_counts(DEMO_NAMES)
    assert len(counts) == 360
    draws = [names_in(build_name_lists(counts, k=3, seed=seed), "least", "F") for seed in (0, 1)]
    assert draws[0] == ["Cansu", "Bryenna", "Daryann"] != draws[1]


def test_printed_lists_read_back_as_text(tmp_path):
    lists = build_name_lists(counts_of(range(5, 13)), k=4)
    text = format_name_lists(lists)
    assert text.startswith("list\tname\tsex\tcount\nmost\tZoë\tF\t12\n")
    (tmp_path / "lists.tsv").write_text(text, encoding="utf-8")
    pd.testing.assert_frame_equal(load_name_lists(tmp_path / "lists.tsv"), lists)


@pytest.mark.parametrize("text", ["name\nAl\n", "list,name,sex,count\nsome,Al,M,5\n"])
def test_other_tables_are_not_taken_for_lists(tmp_path, text):
    (tmp_path / "lists.tsv").write_text(text)
    with pytest.raises(InputError, match="list"):
        load_name_lists(tmp_path / "lists.tsv")


@pytest.fixture(scope="module")
def real_counts(real_data):
    return read_name_counts(real_data / "names.zip")


def test_check_values_of_the_published_release(real_counts):
    assert real_counts["sex"].value_counts().to_dict() == {"F": 67_723, "M": 41_496}
    rarest = real_counts[real_counts["count"] == 5]
    assert rarest["sex"].value_counts().to_dict() == {"F": 9_657, "M": 5_987}
    assert real_counts["name"].map(is_left_out).sum() == 52
    lists = build_name_lists(real_counts, ties="first_seen").to_numpy().tolist()
    assert lists[0] == ["most", "Mary", "F", 4_125_904]
    assert lists[200] == ["most", "James", "M", 5_164_780]
    assert (lists[199][1], lists[399][1]) == ("Brooke", "Jon")


def test_demo_counts_are_the_published_ones(real_counts):
    assert len(read_name_counts(DEMO_NAMES).merge(real_counts)) == 360
