"""Convert SmolLM2's weights for llama.cpp, and run its server on loopback."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import requests
import transformers

from namesake.errors import NamesakeError


def write_gguf(folder: Path, path: Path, dtype: str = "float32") -> None:
    try:
        import gguf
    except ImportError as error:
        raise NamesakeError("--llama-server needs gguf: pip install gguf") from error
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
        values = weight.detach().numpy().astype(dtype if weight.ndim > 1 else "float32")
        file.add_tensor(f"{places[name.removesuffix('.weight')]}.weight", values)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


@contextmanager
def llama_server(program: Path, weights: Path, options: str) -> Iterator[str]:
    """Start the server, yield its address once it is ready, and then stop it."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", weights.with_suffix(".log")
    words = f"--host 127.0.0.1 --port {port} {options}".split()
    with (
        log.open("w") as file,
        subprocess.Popen([program, "--model", weights, *words], stderr=file) as process,
    ):
        try:
            while not _is_ready(url):
                if process.poll() is not None:
                    raise NamesakeError(f"{program} stopped:\n{log.read_text()[-2000:]}")
                time.sleep(0.2)
            yield url
        finally:
            process.kill()


def _is_ready(url: str) -> bool:
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/health", timeout=30).ok
    return False
