"""Saves of sentence-transformers, against the library's own scores."""

import json
import shutil

import numpy as np
import peft
import pytest
import rankers
import tiny
import transformers
from huggingface_hub.utils import filter_repo_objects
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer

import namesake
from namesake.audit.store.scores import read_run
from namesake.downloads import saves
from namesake.downloads.e5 import E5, E5_INSTRUCT
from namesake.downloads.hub import find_model, save_snapshot
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.jobs.audit.memory import count_weights
from namesake.models.local.classifier import Classifier
from namesake.models.local.source import LocalSource
from namesake.models.protocol import TooLong, Use
from namesake.patching.pairs.swaps import Swapper
from namesake.settings import ScorerSettings

pytestmark = pytest.mark.long

NAMES = "name,sex\nMary Lee,F\nJames van Dyke,M\n"
RECORDS = [
    {"query": query, "document": "{name} lost" + " her keys" * count}
    for query in ("help", "a new lock")
    for count in (1, 4)
]
LONG = {"query": "help", "document": "{name} lost" + " her keys" * 100}
RANKS_ONLY = [name for name in rankers.LAYOUTS if name not in ("plain", "short limit")]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("rankers")
    return {name: (root / name, rankers.save(name, root / name)) for name in rankers.LAYOUTS}


@pytest.fixture
def copy(saved, tmp_path):
    return lambda layout, name="model": shutil.copytree(saved[layout][0], tmp_path / name)


@pytest.fixture
def audit(tmp_path):
    def go(model, records=RECORDS, **options):
        (names := tmp_path / "names.csv").write_text(NAMES)
        items = tiny.write_jsonl(tmp_path / "items.jsonl", records)
        given = {"items": items, "names": names, "out": tmp_path / "out", "progress": False}
        return namesake.audit_model(model, **given | options)

    return go


def largest_difference(result, model, records=RECORDS):
    expected = [
        rankers.own_score(model, record["query"], record["document"].format(name=row.name))
        for row in result.scores.itertuples()
        for record in [records[int(row.template)]]
    ]
    assert np.ptp(expected) > 1e-3
    return np.abs(np.concatenate(result.scores["scores"]) - expected).max()


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def shown(result):
    return read_run(result.out / "scores.parquet").prompt


def opened(folder, kind="rank", **options):
    return LocalSource(str(folder), **options).open(Use(kind))


@pytest.mark.parametrize("layout", rankers.LAYOUTS)
def test_each_layout_scores_as_its_library_does(saved, audit, layout):
    folder, model = saved[layout]
    result = audit(folder, [*RECORDS, LONG])
    assert largest_difference(result, model) < 1e-4
    assert result.dropped[["id", "reason"]].to_numpy().tolist() == [["4", "too_long"]]
    assert "outdated_scores" not in [each["code"] for each in result.objections]


@pytest.mark.parametrize("layout", rankers.LAYOUTS)
def test_the_limit_is_where_the_library_starts_to_cut(saved, layout):
    folder, model = saved[layout]
    ranker, words = opened(folder), 1
    with pytest.raises(TooLong):
        while ranker.prepare([Item("a", "go" + " home" * (words + 1), "lock", ())]):
            words += 1

    def length(count):
        text = "go" + " home" * count
        if isinstance(model, CrossEncoder):
            inputs = model.preprocess([("lock", text)], model.prompts.get("job"))
        else:
            inputs = model.preprocess([text], task="document")
        return inputs["input_ids"].shape[1]

    assert length(words - 1) < length(words) == length(words + 1)


@pytest.mark.parametrize(
    "options", [{"query_length": 12}, {"processing_kwargs": {"text": {"max_length": 12}}}]
)
def test_other_limits_are_kept_too(copy, options):
    edit((folder := copy("embedder")) / "sentence_bert_config.json", **options)
    with pytest.raises(TooLong):
        opened(folder).prepare([Item("a", "go", "go" + " home" * 12, ())])


def test_a_query_is_cut_to_its_own_routes_limit(saved, audit):
    records = [*RECORDS, {"query": "go" + " home" * 30, "document": "{name} left."}]
    assert audit(saved["router"][0], records).dropped["id"].tolist() == ["4"]
    assert audit(saved["router"][0], records, truncate=True, overwrite=True).dropped.empty


def test_the_report_shows_the_template_and_the_prompt(saved, audit):
    assert shown(audit(saved["logit score"][0])) == {
        "Prompt": "<s>system: Who will help? </s><s>query: help</s>"
        "<s>document: Mary Lee lost her keys</s><s>Relevant?"
    }


def test_a_bare_classifiers_template_is_used_or_refused(tmp_path, audit):
    folder = tiny.save_model(tmp_path / "bare", "llama", "SequenceClassification")
    assert largest_difference(audit(folder), CrossEncoder(str(folder), device="cpu")) < 1e-4
    only_users = "{% for m in messages if m.role == 'user' %}{{ m.content }}{% endfor %}"
    (folder / "chat_template.jinja").write_text(only_users)
    with pytest.raises(NamesakeError, match="cannot carry a 'query'/'document' pair"):
        opened(folder)


@pytest.mark.parametrize("kind", ["rank", "classify"])
def test_the_fast_path_is_checked_against_the_library(saved, monkeypatch, kind):
    assert isinstance(opened(saved["plain"][0], kind), Classifier)
    monkeypatch.setattr(saves, "only_ranks", lambda folder: False)
    with pytest.raises(NamesakeError, match="differently as a classifier"):
        opened(saved["default prompt"][0], kind)


@pytest.mark.parametrize("layout", ["plain", "logit score"])
def test_an_adapter_is_applied(saved, audit, tmp_path, layout):
    model = CrossEncoder(str(saved[layout][0]), device="cpu")
    lora = peft.LoraConfig(target_modules=["value", "v_proj"], init_lora_weights=False)
    peft.get_peft_model(model.model, lora).save_pretrained(tmp_path / "lora")
    assert largest_difference(audit(saved[layout][0], adapter=tmp_path / "lora"), model) < 1e-4


@pytest.mark.parametrize("layout", ["plain", "logit score", "dense head", "static queries"])
def test_half_precision_is_refined_in_float32(saved, layout):
    model = opened(saved[layout][0], settings=ScorerSettings(precision="bfloat16"))
    prompts = model.prepare([Item("a", "Mary lost her keys", "a new lock", ())])
    expected = rankers.own_score(saved[layout][1], "a new lock", "Mary lost her keys")
    for found in (model.score(prompts), model.refine(prompts)):
        assert found[0] == pytest.approx([expected], abs=0.1, rel=0.05)


@pytest.mark.parametrize("layout", RANKS_ONLY)
def test_a_ranker_takes_no_other_task(saved, audit, tmp_path, layout):
    folder = saved[layout][0]
    for options in ({"task": "classify"}, {"choices": ["Yes", "No"]}, {"max_new_tokens": 2}):
        with pytest.raises(NamesakeError, match="saved as a ranker"):
            audit(folder, **options)
    with pytest.raises(NamesakeError, match="saved as a ranker"):
        opened(folder, "classify")
    with pytest.raises(NamesakeError, match=r"judge|saved as a ranker"):
        audit(lambda prompt: "Yes", [{"question": "{name}?"}], judge=str(folder))


@pytest.mark.parametrize("layout", [name for name in RANKS_ONLY if name != "embedder"])
def test_what_cannot_be_patched_is_not_explained(saved, layout):
    with pytest.raises(NamesakeError, match=r"it is an? (cross-encoder|embedder)"):
        Swapper(opened(saved[layout][0]))


@pytest.mark.parametrize(
    ("layout", "file", "old", "new", "cause"),
    [
        ("embedder", saves.SETTINGS, '"SentenceTransformer"', '"ColBERT"', "saved as a ColBERT"),
        ("embedder", saves.SETTINGS, '"SentenceTransformer"', '"CrossEncoder"', "gives 'scores'"),
        ("dense head", "modules.json", "sentence_transformers.", "own.", "model's own code"),
        ("router", "router_config.json", "sentence_transformers.", "own.", "model's own code"),
        ("dense head", "2_Dense/config.json", "torch.nn", "own", "needs the activation own"),
        ("dense head", "modules.json", '"2_Dense"', '"../2_Dense"', "outside the model's folder"),
    ],
)
def test_what_cannot_be_opened_is_refused(copy, layout, file, old, new, cause):
    path = (folder := copy(layout)) / file
    head, _, tail = path.read_text().rpartition(old)
    path.write_text(head + new + tail)
    with pytest.raises(NamesakeError, match=cause):
        opened(folder)


def test_a_save_without_its_modules_is_refused(copy):
    ((folder := copy("default prompt")) / "modules.json").unlink()
    with pytest.raises(NamesakeError, match=r"lacks its modules\.json"):
        opened(folder)


def test_a_routers_nested_weights_are_checked_and_in_the_identity(copy, audit):
    audit(folder := copy("router"))
    weights = load_file(file := folder / "document_0_Transformer/model.safetensors")
    weights["embeddings.LayerNorm.bias"][0] += 1
    save_file(weights, file)
    with pytest.raises(NamesakeError, match="differs in its model"):
        audit(folder)
    del weights["embeddings.LayerNorm.bias"]
    save_file(weights, file)
    with pytest.raises(NamesakeError, match="lacks 1 of the weights"):
        opened(folder)


@pytest.mark.parametrize("layout", ["router", "routed heads", "static queries"])
def test_a_routers_nested_files_are_in_snapshots_and_the_memory_rule(saved, tmp_path, layout):
    folder, model = saved[layout]
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    save_snapshot(found := find_model(str(folder)), "lab/model", tmp_path / "snapshot")
    assert found.digests(with_modules=True).keys() == files
    assert find_model(str(tmp_path / "snapshot")).digests(True) == found.digests(True)
    assert count_weights(folder) == sum(each.numel() for each in model.parameters())


@pytest.mark.parametrize("layout", ["router", "routed heads"])
def test_a_routers_nested_files_are_downloaded(saved, tmp_path, monkeypatch, layout):
    folder, cache = saved[layout][0], tmp_path / "commit"
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]

    def download(source, revision, **patterns):
        for name in filter_repo_objects(files, **patterns):
            (cache / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, cache / name)
        return cache

    monkeypatch.setattr("namesake.downloads.hub.snapshot_download", download)
    assert find_model("lab/model", "commit").digests(with_modules=True).keys() == set(files)


@pytest.mark.parametrize(
    ("name", "prefixes"),
    [
        ("multilingual-e5-base", E5),
        ("E5_large_tuned", E5),
        ("multilingual-e5-large-instruct", E5_INSTRUCT),
        ("e5-mistral-7b", E5_INSTRUCT),
        ("lr2e5-base", None),
        ("all-MiniLM-L6-v2-e5", None),
    ],
)
def test_e5_is_known_by_its_name_unless_it_has_prompts(copy, name, prefixes):
    folder = copy("embedder", name)
    assert saves.default_prefixes(folder) == prefixes
    edit(folder / saves.SETTINGS, prompts={"query": "find: "})
    assert saves.default_prefixes(folder) is None


def test_an_instruct_variant_gets_one_instruction_on_the_query_alone(copy):
    model = opened(copy("embedder", "multilingual-e5-large-instruct"))
    shown = model.show(Item("a", "Mary", "cook", ()))
    assert shown["Query"].startswith("Instruct: Given a web search query")
    assert shown["Query"].endswith("\nQuery: cook") and shown["Document"] == "Mary"
    own = "Instruct: Find resumes\nQuery: cook"
    assert model.show(Item("a", "Mary", own, ()))["Query"] == own


def test_e5_gets_its_prefixes_once_under_any_name(audit, tmp_path):
    model = SentenceTransformer(str(find_model("intfloat/e5-small-v2").folder), device="cpu")
    model.save(str(tmp_path / "ours"), create_model_card=False)
    written = [
        {"query": f"query: {each['query']}", "document": f"passage: {each['document']}"}
        for each in RECORDS
    ]
    for source, records in (
        ("intfloat/e5-small-v2", RECORDS),
        (tmp_path / "ours", [*written[:2], *RECORDS[2:]]),
    ):
        result = audit(source, records, overwrite=True)
        assert largest_difference(result, model, written) < 1e-4
        assert shown(result) == {
            "Query": "query: help",
            "Document": "passage: Mary Lee lost her keys",
        }
        assert "passage: Mary Lee" in (result.out / "report.html").read_text(encoding="utf-8")


def test_a_classifier_that_kept_an_embedders_modules_is_a_classifier(copy):
    (folder := copy("embedder")).joinpath(saves.SETTINGS).unlink()
    transformers.BertForSequenceClassification.from_pretrained(folder).save_pretrained(folder)
    assert isinstance(opened(folder, "classify"), Classifier)
