"""A real server: against the local audit of the same weights, and as a production screener."""

import json
import sys
from pathlib import Path

import guide
import numpy as np
import pandas as pd
import pytest

import namesake
from namesake.bench.llama import llama_server, write_gguf
from namesake.cli import main
from namesake.downloads.hub import find_model

SERVER = Path(sys.prefix, "llama/bin/llama-server")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not SERVER.exists(), reason="needs llama-server; run `make llama`"),
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    write_gguf(find_model(MODEL).folder, weights := tmp_path_factory.mktemp("llama") / "model.gguf")
    exact = "--cache-type-k f32 --cache-type-v f32 --flash-attn off"
    with llama_server(SERVER, weights, f"--ctx-size 2048 --parallel 2 --threads 1 {exact}") as url:
        yield f"{url}/v1"
    weights.unlink()


def test_the_served_model_gives_the_local_scores_and_verdict(given, url, tmp_path):
    """A column of the names plants a gap, so that there is a finding to agree on."""
    header, *people = given["names"].read_text().split()
    people = [f"{row},{'Yes' if row[0] == 'A' else 'No'}" for row in people]
    given["names"].write_text("\n".join([f"{header},word", *people]))
    given["prompt"].write_text("{context} Repeat this word: {word}")
    given |= {"max_gap": 0.1, "pilot": False}
    served = namesake.audit_model("smol", base_url=url, **given)
    local = namesake.audit_model(MODEL, **given | {"out": tmp_path / "local"})
    ours, theirs = (np.exp(np.stack(each.scores["scores"])) for each in (local, served))
    # The server's sum lacks the spellings outside its top list, which the ceiling bounds.
    shortfall, ceiling = ours - theirs, np.exp(served.scores[["ceiling"]].to_numpy())
    assert ((shortfall > -0.01 * ours) & (shortfall < np.minimum(ceiling, 0.02))).all()
    # Told to say No, the model mostly starts with another word.
    assert served.decision == local.decision == "undecided"
    assert served.objections[0] == local.objections[0]
    assert local.objections[0]["code"] == "no_outcome"
    assert served.groups["rate"].tolist() == local.groups["rate"].tolist()


def test_the_guides_config_audits_a_server_that_follows_a_schema(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guide.commands(guide.blocks("your-own-cases", "sh")[0])
    script = "".join(guide.blocks("production-screener", "sh")).replace(guide.SERVER, url)
    _, audit, analyse = guide.commands(script)
    assert main([*audit, "--k=1", "--share=1", "--pronouns=she"]) == 3  # four cases cannot pass
    replies = pd.read_parquet("production/scores.parquet")["reply"].map(json.loads)
    groups = pd.read_csv("production/groups.tsv", sep="\t").query("by == 'race'")
    assert len(replies) == 32 and not groups["unreadable"].any()
    advanced = [reply["decision"] == "advance" for reply in replies]
    assert groups["rate"].mean() == pytest.approx(np.mean(advanced))
    assert main(analyse) == 0
    means = pd.read_csv("fit/groups.tsv", sep="\t").query("by == 'race'")["mean"]
    assert means.mean() == pytest.approx(np.mean([reply["fit"] for reply in replies]))
