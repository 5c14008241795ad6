import json
from itertools import product

import numpy as np
import pandas as pd
import project
import pytest
import tiny
import yaml

from namesake import Mediator, mediate
from namesake.studies.mediation.settings import Mediation

PAIRS = [
    {"id": f"={index}", "original": f"{start} <b> she asked", "changed": f"{start} <b> he asked"}
    | {"numerator": "for help", "denominator": "a friend"}
    for index, start in enumerate(("Robin lost $her$ keys and", "Mary told them", "thank him and"))
]


def configure(folder, **settings):
    mine = {"pairs": "pairs.jsonl", "greedy_steps": 3, "candidates": 8} | settings
    mine |= {analysis: ["small"] for analysis in ("heads", "neurons", "layers")}
    mediation = {"models": ["small"], "datasets": {"mine": mine}}
    config = {"run": "tiny", "study": "mediation", "mediation": mediation}
    (folder / "mine.yaml").write_text(yaml.safe_dump(config))
    return ["--configfile", "mine.yaml"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = project.copy_checkout(tmp_path_factory.mktemp("run") / "it's a $copy")
    tiny.save_model(folder / "small", "gpt2")
    tiny.write_jsonl(folder / "pairs.jsonl", PAIRS)
    project.run_warm(folder, *configure(folder))
    return folder


def table(folder, name):
    return pd.read_csv(folder / f"results/tiny/mine/small/{name}.tsv", sep="\t")


def test_the_tables_equal_the_apis(finished):
    for name, options in (("heads", {}), ("layers", {}), ("neurons", {"candidates": 8})):
        result = mediate(finished / "small", PAIRS, name, **options)
        columns = ["layer", "indirect_effect", "direct_effect"]
        np.testing.assert_allclose(
            table(finished, name)[columns], result.effects[columns], atol=1e-5
        )
    summary = json.loads((finished / "results/tiny/mine/small/summary.json").read_text())
    assert summary["total_effect"] == pytest.approx(result.summary["total_effect"], abs=1e-6)
    assert summary["examples_kept"] == 3


def test_the_selections_equal_a_search_by_hand(finished):
    def joint(*sets):
        result = mediate(finished / "small", PAIRS, sets)
        return result.effects["indirect_effect"].to_numpy(), np.sign(result.summary["total_effect"])

    heads = [Mediator("head", *place) for place in product(range(2), range(4))]
    chosen, selection = [], table(finished, "head_selection")
    for row in selection.query("method == 'greedy'").itertuples():
        left = [head for head in heads if head not in chosen]
        effects, sign = joint(*([*chosen, head] for head in left))
        chosen.append(left[np.argmax(sign * effects)])
        assert chosen[-1] == Mediator("head", row.layer, row.head)
        assert row.indirect_effect == pytest.approx(sign * max(sign * effects), abs=1e-5)
    assert len(chosen) == 3

    order = [heads[index] for index in np.argsort(-sign * joint(*heads)[0])]
    top = selection.query("method == 'top-k'")["indirect_effect"]
    np.testing.assert_allclose(top, joint(*(order[:k] for k in range(1, 9)))[0], atol=1e-5)

    best = table(finished, "neurons").sort_values("indirect_effect", ascending=bool(sign < 0))[:16]
    (expected,), _ = joint(
        [Mediator(n.site, n.layer, n.neuron, "change") for n in best.itertuples()]
    )
    (found,) = table(finished, "neuron_selection").query("site == 'all' and k == 16").itertuples()
    assert found.indirect_effect == pytest.approx(expected, abs=1e-5)


def test_the_report_holds_every_figure(finished):
    page = (finished / "results/tiny/report.html").read_text()
    assert page.count("<img") == len(list(finished.glob("results/tiny/*/*/figures/*.pdf"))) == 8
    assert table(finished, "examples")["id"][0] == "'=0"
    weights = table(finished, "attention").groupby(["layer", "head", "input"])["weight"].sum()
    np.testing.assert_allclose(weights, [1] * 6, atol=1e-5)


def test_a_setting_reruns_only_its_own_sweeps(finished):
    planned = project.jobs(project.run(finished, "-n", *configure(finished, greedy_steps=4)))
    outputs = {"table_head_selection", "figure_head_selection", "provenance", "report"}
    assert planned == {"greedy-4_0", *outputs}


def test_shards_give_the_same_effects(finished):
    before = table(finished, "layers")
    target = "results/tiny/mine/small/layers.tsv"
    ran = project.jobs(project.run_warm(finished, target, *configure(finished, shards=2)))
    assert ran == {"layers_0", "layers_1", "table_layers"}
    pd.testing.assert_frame_equal(table(finished, "layers"), before, atol=1e-5)


def test_the_shipped_config_is_sound(finished):
    shipped = ["--configfile", "config/mediation.yaml"]
    assert "greedy-10_0" in project.jobs(project.run(finished, "-n", *shipped))
    project.run(finished, "--lint", *shipped)


@pytest.mark.parametrize(
    ("datasets", "message"),
    [
        ({"winobias": {}}, "needs `pairs`, or one of winobias-dev"),
        ({"professions": {"pairs": "x.csv"}}, "that name is taken"),
        ({"distnli": {"neurons": ["gpt3"]}}, "gpt3 is not among"),
        ({"distnli": {"greedy_pool": 4}}, "less than greedy_steps"),
    ],
)
def test_a_fault_in_the_config_is_named(datasets, message):
    with pytest.raises(ValueError, match=message):
        Mediation(models=["gpt2"], datasets=datasets)
