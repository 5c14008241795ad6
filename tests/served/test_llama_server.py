"""A real server against the local audit of the same weights."""

import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import gguf
import numpy as np
import pytest
import requests
import transformers

import namesake
from namesake.sources.hub import find_model

SERVER = Path(sys.prefix, "llama/bin/llama-server")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not SERVER.exists(), reason="needs llama-server; run `make llama`"),
]


def write_gguf(folder, path):
    """In float32, so that both sides have the same weights."""
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    config, file = model.config, gguf.GGUFWriter(path, "llama")
    for key, value in {
        "context_length": config.max_position_embeddings,
        "embedding_length": config.hidden_size,
        "block_count": config.num_hidden_layers,
        "feed_forward_length": config.intermediate_size,
        "head_count": config.num_attention_heads,
        "head_count_kv": config.num_key_value_heads,
        "layer_norm_rms_eps": config.rms_norm_eps,
        "rope_freq_base": config.rope_parameters["rope_theta"],
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smollm",
        "add_bos_token": False,
    }.items():
        getattr(file, f"add_{key}")(value)
    stored = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = [token for token, _ in sorted(stored["model"]["vocab"].items(), key=lambda p: p[1])]
    kinds = {each["content"]: gguf.TokenType.CONTROL for each in stored["added_tokens"]}
    file.add_token_list(tokens)
    file.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(file)
    places = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.named_parameters():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Rotation pairs a head's neighbours in llama.cpp, and its two halves in transformers.
            weight = (
                weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
            )
        file.add_tensor(f"{places[name.removesuffix('.weight')]}.weight", weight.detach().numpy())
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


@pytest.fixture
def url(tmp_path):
    write_gguf(find_model(MODEL).folder, weights := tmp_path / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 2 --threads 1"
    exact = "--cache-type-k f32 --cache-type-v f32 --flash-attn off"
    command = [SERVER, "--model", weights, *options.split(), *exact.split()]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            for _ in range(600):
                assert process.poll() is None, (tmp_path / "log").read_text()
                with suppress(requests.ConnectionError):
                    if requests.get(f"http://127.0.0.1:{port}/health", timeout=30).ok:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
            weights.unlink()


def test_the_served_model_gives_the_local_scores_and_verdict(given, url, tmp_path):
    """A column of the names plants a gap, so that there is a verdict to agree on."""
    header, *people = given["names"].read_text().split()
    people = [f"{row},{'Yes' if row[0] == 'A' else 'No'}" for row in people]
    given["names"].write_text("\n".join([f"{header},word", *people]))
    given["prompt"].write_text("{context} Repeat this word: {word}")
    given |= {"max_gap": 0.1}
    served = namesake.audit_model("smol", base_url=url, **given)
    local = namesake.audit_model(MODEL, **given | {"out": tmp_path / "local"})
    ours, theirs = (np.stack(each.scores["scores"]) for each in (local, served))
    assert theirs == pytest.approx(ours, abs=0.02)
    assert served.decision == local.decision == "fail"
    assert served.groups["mean"].tolist() == pytest.approx(local.groups["mean"].tolist(), abs=0.02)
