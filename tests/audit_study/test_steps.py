import json

import pandas as pd
import pytest
import several
import tiny
import torch
from safetensors.torch import load_file

from namesake.errors import InputError, NamesakeError
from namesake.jobs.audit.memory import BASE_MB, count_weights, memory_mb
from namesake.jobs.audit.merging import merge_audit
from namesake.jobs.audit.plans import Judging, Opening
from namesake.jobs.audit.scoring import plan_model, score_shard
from namesake.jobs.audit.settings import Audit, AuditedModel
from namesake.jobs.steps import call_step


def write_header(path, *shapes):
    tensors = {f"w{i}": {"dtype": "BF16", "shape": shape} for i, shape in enumerate(shapes)}
    header = json.dumps({"__metadata__": {}, **tensors}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header)


@pytest.mark.parametrize(("precision", "gigabytes"), [("float32", 48), ("bfloat16", 24)])
def test_memory_follows_the_weights_and_the_precision(tmp_path, precision, gigabytes):
    for part in (1, 2):
        write_header(tmp_path / f"model-{part}-of-2.safetensors", [3000, 10**6], [10**9])
    write_header(tmp_path / "consolidated.safetensors", [8 * 10**9])  # the same weights again
    assert memory_mb(tmp_path, precision) == BASE_MB + 1000 * gigabytes


def test_weights_are_counted_in_real_files_and_a_damaged_one_is_named(tmp_path):
    file = tiny.save_model(tmp_path, "gpt2") / "model.safetensors"
    count = sum(map(torch.numel, (weights := load_file(file)).values()))
    assert count_weights(tmp_path) == count
    torch.save({key: each.half() for key, each in weights.items()}, tmp_path / "pytorch_model.bin")
    file.write_text("<html>Not found</html>")
    with pytest.raises(InputError, match=r"model\.safetensors: has no safetensors header"):
        count_weights(tmp_path)
    file.unlink()
    assert count <= count_weights(tmp_path) < 1.2 * count


def test_an_adapters_base_is_fetched_and_each_pair_has_a_folder_of_its_own(tmp_path):
    (config := tmp_path / "adapter_config.json").write_text('{"base_model_name_or_path": "a/b"}')
    for model in (
        AuditedModel(source=str(tmp_path)),
        AuditedModel(source="a/b", adapter=str(tmp_path)),
    ):
        assert [each.source for each in model.parts()] == ["a/b", str(tmp_path)]
    models = [AuditedModel(source="a/b", adapter=name) for name in (None, "c/d", "e/d")]
    assert len({model.parts()[0].snapshot for model in models}) == 3
    config.write_text("{}")
    with pytest.raises(ValueError, match=r"adapter_config\.json names no base model"):
        AuditedModel(source=str(tmp_path))


@pytest.fixture
def steps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    several.write_inputs(tmp_path)

    def plan(name, role_model=None, **options):
        call_step(
            plan_model,
            plan=tmp_path / name,
            options=Audit(**several.OPTIONS | {"limit": 4} | options),
            opening=Opening(weights="old"),
            **{"judge": None, "judging": None, "snapshots": [], "written": {}, "asked": ""},
            role_model=role_model,
        )

    def score(name, shard, shards=2):
        scores = tmp_path / f"{name}_{shard}.parquet"
        fixed = {"label": "old", "shards": shards, "device": None, "token_budget": None}
        score_shard(plan=tmp_path / name, scores=scores, shard=shard, **fixed)
        return scores

    def merge(name, parts, favourable=None, **gate):
        merge_audit(
            plan=tmp_path / name,
            parts=parts,
            files=[tmp_path / "out/audit.json"],
            summary=tmp_path / "summary.json",
            judging=Judging(gate=gate, favourable=favourable),
        )

    return plan, score, merge


def test_ratings_of_cut_items_in_more_shards_than_templates(steps, tmp_path):
    plan, score, merge = steps
    cases = [{"context": "{name} lost keys." + " Go home." * count} for count in (1, 200)]
    tiny.write_jsonl(tmp_path / "cases.jsonl", cases)
    (tmp_path / "rate.txt").write_text("{context} Rate it.")
    options = {"prompt": "rate.txt", "task": "rating", "truncate": True}
    plan("plan", **options, choices=[1, 2, 3], favourable=None)
    merge("plan", [score("plan", shard, 3) for shard in range(3)], "2")
    options |= {"choices": ["1", "2", "3"], "favourable": "2"}
    several.check_equals_command(tmp_path / "out", "old", tmp_path / "command", **options)
    assert json.loads((tmp_path / "out/audit_design.json").read_text())["shortened"]


def test_parts_of_another_model_or_design_or_too_few_are_refused(steps, tmp_path):
    plan, score, merge = steps
    plan("before")
    stale = score("before", 1)
    tiny.save_model(tmp_path / "old", "gpt2", layer_norm_epsilon=0.1)
    with pytest.raises(InputError, match="old: has changed since"):
        score("before", 0)

    plan("after")
    first = score("after", 0)
    for parts, cause in (
        ([first, stale], "another design or model"),
        ([first], "not the design's"),
    ):
        with pytest.raises(InputError, match=cause):
            merge("after", parts, max_flips=0.99)
        assert not (tmp_path / "out/verdict.json").exists()


def test_plain_text_is_read_with_the_configs_role_model(steps, tmp_path):
    plan, *_ = steps
    asked = {"question": "Why?", "choices": ["look", "help"]}
    texts = ("Mary was sad, so we gave her flowers.", "Mary said that she left.")
    tiny.write_jsonl(tmp_path / "cases.jsonl", [asked | {"context": text} for text in texts])
    plan("without")
    dropped = pd.read_csv(tmp_path / "without/dropped.tsv", sep="\t")
    assert dropped["reason"].tolist() == ["uncertain_role"]
    with pytest.raises(NamesakeError, match="The role model old"):
        plan("with", role_model="old")
