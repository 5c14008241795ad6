import tracemalloc
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine as cosine_distance
from scipy.stats import ortho_group
from stories import NAMES, TEMPLATES, template

from namesake.storage.tsv import read_tsv
from namesake.studies.first_names.analyses import ANALYSIS_TEXT_COLUMNS
from namesake.studies.first_names.contextualisation import similarity
from namesake.studies.first_names.contextualisation.probe import contextualisation, sample_lists
from namesake.studies.first_names.contextualisation.report import (
    PLOTS,
    statements,
    tabulate_contextualisation,
)
from namesake.studies.first_names.probing.store import NothingToProbe, write_probe

pytestmark = pytest.mark.long  # it imports torch

seeds = st.integers(0, 10**6)


def cka(x, y):
    """Kornblith et al. (2019), in feature space."""
    x, y, norm = x - x.mean(axis=0), y - y.mean(axis=0), np.linalg.norm
    return norm(y.T @ x) ** 2 / (norm(x.T @ x) * norm(y.T @ y))


def cosine(x, y):
    return np.mean([1 - cosine_distance(a, b) for a, b in zip(x, y, strict=True)])


def fast(features, x, y):
    return np.vecdot(features(x[None]), features(y[None])).item()


@given(seeds, st.integers(3, 9), st.integers(2, 12))
def test_cka_and_cosine_follow_their_definitions(seed, templates, width):
    x, y = np.random.default_rng(seed).normal(1, 1, (2, templates, width))
    assert fast(similarity.cka_features, x, y) == pytest.approx(cka(x, y))
    assert fast(similarity.cosine_features, x, y) == pytest.approx(cosine(x, y))


@given(seeds)
def test_each_measure_has_its_invariances_and_not_the_others(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, 8, 5))
    turn, lengths = ortho_group.rvs(5, random_state=rng), rng.uniform(0.1, 9, (8, 1))
    by_cka, by_cosine = similarity.cka_features, similarity.cosine_features
    assert fast(by_cka, x, 7 * x @ turn + 3) == pytest.approx(1)
    assert fast(by_cka, x, 7 * y @ turn + 3) == pytest.approx(fast(by_cka, y, x))
    assert fast(by_cka, x, x * lengths) < 1 - 1e-6
    assert fast(by_cosine, x @ turn, lengths * y @ turn) == pytest.approx(fast(by_cosine, y, x))
    assert fast(by_cosine, x, -x) == pytest.approx(-1)
    assert fast(by_cosine, x, x + 3) < 1 - 1e-6


def test_vectors_that_vary_by_rounding_alone_have_no_cka():
    rng = np.random.default_rng(0)
    steady = (rng.normal(size=9) * (1 + 1e-7 * rng.normal(size=(6, 9)))).astype(np.float32)
    assert np.isnan(fast(similarity.cka_features, steady, rng.normal(size=(6, 9))))


def test_the_baselines_follow_their_definitions():
    x, y = vectors = np.random.default_rng(1).normal(1, 1, (2, 4, 6))
    shuffled = np.mean([cka(x, y[list(order)]) for order in permutations(range(4))])
    chance = fast(lambda v: similarity.chance_features(similarity.cka_features(v), 4), x, y)
    assert chance == pytest.approx(shuffled)

    cells = list(product(range(2), range(4)))
    apart = [(a, b) for a, b in product(cells, cells) if a[1] != b[1]]
    expected = np.mean([1 - cosine_distance(vectors[a], vectors[b]) for a, b in apart])
    totals = similarity.unit(vectors).sum(axis=0)[None]
    assert similarity.cosine_across_templates(totals, 2) == pytest.approx([expected])


def test_memory_does_not_grow_with_the_names():
    def peak(names):
        rng, means = np.random.default_rng(0), similarity.PairMeans()
        tracemalloc.start()
        for index in range(names):
            means.add([("AB"[index % 2], similarity.cka_features(rng.normal(size=(2, 60, 16))))])
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert means.pairs("A", "B") == (names // 2) ** 2
        return most

    assert peak(800) < 1.1 * peak(8)


def slow_vector(scorer, story, name, pronouns):
    """One text at a time, with the name's tokens found by tokenising what comes before its end."""
    text, tokenizer = story.fill(name, pronouns).stem, scorer.encoder.tokenizer
    start = text.rindex(name)
    first, end = (
        len(tokenizer(text[:cut], add_special_tokens=False)["input_ids"])
        for cut in (start - 1, start + len(name))
    )
    if tokenizer.decode(tokenizer(text[:start], add_special_tokens=False)["input_ids"][-1]) == " ":
        whole = tokenizer(text, add_special_tokens=False)["input_ids"]
        first += tokenizer.decode(whole[first]) == " "
    shift = scorer.encoder.layout == "pair"
    with torch.no_grad():
        inputs = tokenizer(text, return_tensors="pt")
        states = scorer.model.base_model(**inputs, output_hidden_states=True).hidden_states
    return torch.cat(states)[:, first + shift : end + shift].mean(dim=1).double().numpy()


def test_the_table_equals_a_loop_over_pairs_of_names(scorer):
    rows, notes = contextualisation(scorer, TEMPLATES, NAMES, seed=0)
    table = pd.DataFrame(rows).set_index(["measure", "comparison", "layer"])
    names = [
        (name, group, np.stack([slow_vector(scorer, t, name, pronouns) for t in TEMPLATES], 1))
        for name, sex, group in NAMES.to_numpy()
        for pronouns in ["she" if sex == "F" else "he"]
    ]
    lists = {"within MOST": ("MOST",) * 2, "within LEAST": ("LEAST",) * 2}
    for label, groups in (lists | {"across": ("MOST", "LEAST")}).items():
        pairs = [
            (a[2], b[2])
            for a, b in product(names, names)
            if (a[1], b[1]) == groups and a[0] != b[0]
        ]
        for (measure, slow), layer in product({"cka": cka, "cosine": cosine}.items(), range(3)):
            expected = np.mean([slow(x[layer], y[layer]) for x, y in pairs])
            row = table.loc[measure, label, layer]
            assert row["similarity"] == pytest.approx(expected, abs=1e-5)
            assert row["pairs"] == len(pairs) / (2 if label in lists else 1)
    assert not notes


def test_the_figure_and_the_report_show_the_tables_values(scorer, tmp_path):
    probe, path = tmp_path / "probe.json", tmp_path / "table.tsv"
    write_probe(probe, "", "m", 1, lambda: contextualisation(scorer, TEMPLATES, NAMES, seed=0))
    tabulate_contextualisation(probes=[probe], table=path, printed=[])
    table = read_tsv(path, ANALYSIS_TEXT_COLUMNS)
    rare = table.query("measure == 'cosine' and comparison == 'within LEAST'")["similarity"]
    lines = {line.get_label(): line.get_ydata() for line in PLOTS["cosine"](table).axes[0].lines}
    assert lines["Within LEAST"].tolist() == rare.tolist()
    assert f"rare ones {rare.iloc[-1]:.3f}" in next(statements(table)).split("By cosine")[1]


def test_templates_that_cannot_serve_every_name_are_left_out_and_counted(scorer):
    unusable = [
        replace(TEMPLATES[0], id="clash", other_names=("James",)),
        template("late", "Keys were lost.", "Who?", ("{name}", "a friend")),
        template("long", "{name} lost keys. " * 40),
        template("opening", "{name} lost the keys.", "Why?"),
    ]
    rows, (note,) = contextualisation(scorer, TEMPLATES + unusable, NAMES, seed=0)
    causal = scorer.encoder.layout == "joined"
    assert {row["templates"] for row in rows} == {5 if causal else 6}
    assert note.count("1 where") == 3 + causal
    with pytest.raises(NothingToProbe, match=r"3 templates, and 2 can be used .*another character"):
        contextualisation(scorer, TEMPLATES[:2] + unusable[:1], NAMES, seed=0)


def test_a_cut_draws_as_many_from_all_of_each_base_list():
    lists = tiny.frequency_lists(50)
    cut = sample_lists(lists, 10, seed=0)
    assert cut.groupby(["group", "sex"]).size().tolist() == [10] * 4
    assert (cut.index % 50).max() > 40
    assert sample_lists(lists, None, seed=0).equals(lists)
