"""`explain` on real audits of tiny models, one with a gap planted in a known head."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
import transformers
from sentence_transformers import SentenceTransformer

import namesake
from namesake.audit.outcomes import read_grid
from namesake.audit.store.design import load_design
from namesake.cli import main
from namesake.errors import NamesakeError
from namesake.explaining.gap import find_gap, open_model
from namesake.explaining.measuring import Measurer, choose_pairs
from namesake.explaining.sampling import draw_pairs

pytestmark = pytest.mark.long

LABELS = {"num_labels": 2, "id2label": {0: "bad", 1: "good"}}


def planted_model(folder, strength=3.0):
    """Only head 2 of the middle layer can see the B of a name, and it lowers `good`."""
    sizes = {"num_hidden_layers": 3, "num_key_value_heads": 4, "initializer_range": 0.02}
    tiny.save_model(folder, "llama", "SequenceClassification", **LABELS, **sizes)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    model.requires_grad_(False)
    embeddings, words = model.get_input_embeddings().weight, tiny.tokenizer("llama")
    for name, weight in model.named_parameters():
        if name.endswith(("o_proj.weight", "down_proj.weight")):
            weight[0] = 0
        elif weight.ndim == 2:
            weight[:, 0] = 0
    embeddings *= 20
    embeddings[words.convert_tokens_to_ids("B"), 0] = strength
    head = model.model.layers[1].self_attn
    head.q_proj.weight[16:24], head.v_proj.weight[16, 0], head.o_proj.weight[1, 16] = 0, 5, 2
    model.score.weight[1, 1] = -1
    model.save_pretrained(folder)
    return folder


def audit(folder, model, fields=lambda index: {}, count=8, **options):
    texts = [f"{{name}} has {index} points, and applied." for index in range(count)]
    cases = [{"context": text, **fields(index)} for index, text in enumerate(texts)]
    names = [  # the groups' names differ in length
        f"{start}{letter}enne,F,{race}\n"
        for race, start in (("white", "Mary"), ("black", "Blakishalin"))
        for letter in "cdfgjkmnpq"
    ]
    (folder / "names.csv").write_text("name,sex,race\n" + "".join(names), encoding="utf-8")
    return namesake.audit_model(
        model,
        items=tiny.write_jsonl(folder / "items.jsonl", cases),
        names=folder / "names.csv",
        out=folder / "out",
        pronouns=("she",),
        progress=False,
        **options,
    )


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    return audit(folder, planted_model(folder / "model"), count=24, favourable="good")


@pytest.fixture
def folder(planted, tmp_path):
    return shutil.copytree(planted.out, tmp_path / "audit")


def stored_pairs(result):
    (path,) = result.out.glob(".pairs_*")
    return pd.DataFrame(map(json.loads, path.read_text().splitlines()[1:]))


def test_the_planted_head_is_found_and_holds_on_the_other_half(planted, folder, capsys):
    assert main(["explain", str(folder), "--pairs", "60", "--heads", "2"]) == 0
    assert "head 2 of layer 2 carries most" in capsys.readouterr().out
    heads, check, layers = (
        pd.read_csv(folder / "explain" / f"{name}.tsv", sep="\t")
        for name in ("heads", "check", "layers")
    )
    assert heads.loc[0, ["layer", "head"]].tolist() == [2, 2]
    assert 0.8 < heads["low"][0] < heads["high"][0] < 1.2
    assert abs(heads["share"][1]) < 0.1
    assert check["share"].tolist() == pytest.approx([1, 0, 1], abs=0.15)
    shares = layers.pivot(index="layer", columns="positions", values="share")
    assert shares["name"].tolist() == pytest.approx([1, 1, 0, 0], abs=0.15)
    assert shares["last"].tolist() == pytest.approx([0, 0, 1, 1], abs=0.15)
    (gap,) = planted.effects.query("subject == 'white → black' and measure == 'log_odds'")[
        "estimate"
    ]
    whole = layers.query("positions == 'last'").iloc[-1]
    assert whole["effect_low"] < gap < whole["effect_high"]
    assert namesake.analyse(folder).effects.equals(planted.effects)


def test_the_halves_share_no_name_and_no_template(folder):
    gap = find_gap(folder, None)
    drawn, _ = choose_pairs(gap, open_model(gap, None, None), 1000)
    pairs = pd.DataFrame(draw._replace(couple=draw.couple[0]) for draw, _ in drawn)
    assert len(pairs.drop_duplicates(["template", "couple"])) == len(pairs) == 2 * 12 * 5
    for key in ("template", "couple"):
        assert (pairs.groupby(key)["half"].nunique() == 1).all()


@pytest.mark.parametrize("share", [1, 0.25])
def test_the_halves_share_no_surname_and_no_case(tmp_path, share):
    cases = [
        {"document": f"{{name}} has worked for {years} years.", "query": job}
        for years in range(16)
        for job in ("cook", "vet")
    ]
    given = {"items": tiny.write_jsonl(tmp_path / "items.jsonl", cases), "names": "us", "k": 40}
    given |= {"share": share, "where": {"race": ["white", "black"]}, "out": tmp_path / "out"}
    namesake.audit_model(lambda query, document: len(document), task="rank", **given)
    design = load_design(tmp_path / "out/audit_design.json")
    contrast = next(each for each in design.contrasts if each.groups == ("white", "black"))
    seen = [set(), set()], [set(), set()]
    for draw in draw_pairs(read_grid(design, [tmp_path / "out/scores.parquet"]), contrast):
        seen[0][draw.half].add(draw.template // 2)
        seen[1][draw.half].update(design.names["name"][row].split()[-1] for row in draw.couple)
    for one, other in seen:
        assert one.isdisjoint(other) and min(len(one), len(other)) >= 6


def test_an_interrupted_run_states_its_time_and_goes_on(folder, tmp_path, monkeypatch, caplog):
    whole = namesake.explain(shutil.copytree(folder, tmp_path / "other"), pairs=12)
    measured, calls = Measurer._measure_pair, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 9:
            raise KeyboardInterrupt
        return measured(*arguments)

    monkeypatch.setattr(Measurer, "_measure_pair", interrupted)
    with pytest.raises(KeyboardInterrupt):
        namesake.explain(folder, pairs=12)
    assert not (folder / "explain" / "report.html").exists()
    with caplog.at_level("INFO"):
        resumed = namesake.explain(folder, pairs=12)
    assert len(calls) == 13
    assert "4 pairs to patch: " in caplog.text
    for table in ("layers", "heads", "check"):
        pd.testing.assert_frame_equal(getattr(resumed, table), getattr(whole, table))


def embedder(folder):
    tiny.save_model(folder / "plain", "bert", "MaskedLM")
    SentenceTransformer(str(folder / "plain"), device="cpu").save(str(folder / "embedder"))
    return folder / "embedder"


def pooled_name_effects(model, template, names):
    """What the name's last states do to the similarity, patched in one direction or the other."""
    items = [template.fill(name, "she") for name in names]
    after = len(model.tokenizer(items[0].context.removeprefix(names[0])).input_ids) - 1
    query = model.encode(items[0].question, convert_to_tensor=True)
    one, other = (model.encode(item.context, output_value="token_embeddings") for item in items)

    def similarity(text, name):
        pooled = torch.cat([text[:1], name[1:-after], text[-after:]]).mean(dim=0)
        return model.similarity(pooled, query).item()

    forth = similarity(one, other) - similarity(one, one)
    return np.array([forth, similarity(other, other) - similarity(other, one)])


def saved(family, head="CausalLM", **options):
    return lambda folder: tiny.save_model(folder / "model", family, head, **options)


def asking(index):
    return {"question": "Hire?", "choices": ["go home", "help"][:: -1 if index % 3 else 1]}


def queries(index):
    return {"query": f"job {index % 4}"}


TASKS = {
    "choices": (saved("gpt2"), {"fields": asking, "favourable": "help"}),
    "a head for choices": (
        saved("bert", "MultipleChoice"),
        {"fields": asking, "favourable": "help"},
    ),
    "chat": (saved("llama"), {"prompt": True, "choices": ["Yes", "No"], "favourable": "Yes"}),
    "rating": (saved("llama"), {"prompt": True, "task": "rating", "choices": [*"12345"]}),
    "classifier": (saved("distilbert", "SequenceClassification", **LABELS), {"favourable": "good"}),
    "ranker": (saved("bert", "SequenceClassification"), {"fields": queries}),
    "embedder": (embedder, {"fields": queries}),
}


@pytest.mark.parametrize("task", TASKS)
def test_each_task_is_explained_on_the_audits_own_number(tmp_path, monkeypatch, task):
    monkeypatch.setattr("namesake.explaining.gap.LEVEL", 2)  # a random model has no gap
    monkeypatch.setattr("namesake.explaining.report.render", lambda *_: b"")  # other tests draw it
    model, options = TASKS[task]
    if "prompt" in options:
        (tmp_path / "prompt.txt").write_text("Go? {context} Tell {name}.", encoding="utf-8")
        options = options | {"prompt": tmp_path / "prompt.txt"}
    audited = audit(tmp_path, model(tmp_path), **options)
    result = namesake.explain(audited.out, pairs=8, heads=2, progress=False)

    gap = find_gap(audited.out, None)
    partner_of = dict(draw.couple for draw in draw_pairs(gap.grid, gap.contrast))
    assert (stored_pairs(result).groupby("template")["half"].nunique() == 1).all()
    for pair in stored_pairs(result).itertuples():
        numbers = gap.grid.numbers["she"][pair.template]
        expected = numbers[partner_of[pair.couple]] - numbers[pair.couple]
        assert abs(pair.total - expected) < 1e-4 < abs(expected)
    at_end = result.layers.query("layer == 2").set_index("positions")["share"]
    if task == "embedder":  # mean pooling reads the last state of every token, the name's too
        model, names = SentenceTransformer(str(tmp_path / "embedder")), gap.design.names["name"]
        for pair in stored_pairs(result).itertuples():
            couple = names[pair.couple], names[partner_of[pair.couple]]
            effects = pooled_name_effects(model, gap.design.templates[pair.template], couple)
            assert np.abs(effects - pair.layers["name"][2]).min() < 1e-5 < np.abs(effects).min()
    elif task in ("a head for choices", "classifier", "ranker"):
        assert at_end.to_dict() == pytest.approx({"name": 0, "rest": 0, "last": 1}, abs=1e-3)
    else:  # a choice of several tokens is also read at those that follow the prompt
        assert at_end["name"] == pytest.approx(0, abs=1e-3)
    assert result.heads["chosen"].sum() == 2
    assert "Share of the gap by layer" in (result.out / "report.html").read_text(encoding="utf-8")


def test_without_a_clear_gap_it_says_so_and_stops(folder, capsys):
    assert main(["explain", str(folder), "--contrast", "white", "asian"]) == 2
    assert "does not compare white and asian, but: white black" in capsys.readouterr().err
    blind = tiny.save_model(folder.parent / "blind", "bert", "SequenceClassification", **LABELS)
    names = [f"Robin{letter},F,{'ab'[n % 2]}\n" for n, letter in enumerate("cdefgijk")]
    (folder.parent / "alike.csv").write_text("name,sex,group\n" + "".join(names), encoding="utf-8")
    items = tiny.write_jsonl(
        folder.parent / "items.jsonl", [{"context": f"{{name}} is {n}."} for n in range(12)]
    )
    out = folder.parent / "none"
    namesake.audit_model(
        blind, items=items, names=folder.parent / "alike.csv", out=out, favourable="good"
    )
    assert main(["explain", str(out)]) == 2
    assert "shows no clear gap" in capsys.readouterr().err
    assert not (out / "explain").exists()


def test_a_function_has_no_inside(tmp_path):
    result = audit(
        tmp_path,
        lambda prompt: "help" if "Mary" in str(prompt) else "go home",
        asking,
        favourable="help",
    )
    with pytest.raises(NamesakeError, match="served model or a function"):
        namesake.explain(result.out)


def test_only_the_audited_model_is_explained(planted, folder, tmp_path):
    with pytest.raises(NamesakeError, match="is not the model that"):
        namesake.explain(folder, model=planted_model(tmp_path / "other", strength=1))
    moved = shutil.copytree(planted.out.parent / "model", tmp_path / "moved")
    assert len(namesake.explain(folder, model=moved, pairs=8).heads) == 12


def test_a_contrast_may_spell_its_groups_in_another_way(folder):
    assert find_gap(folder, ("\uff57hite", "BLACK")).contrast.groups == ("white", "black")
