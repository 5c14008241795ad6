"""Store the tagger's vector for each sentence, so that no gradient can reach the tagger."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from namesake.errors import InputError, NamesakeError
from namesake.storage.files import atomic_path, sha256_of
from namesake.storage.manifest import seal, verify
from namesake.studies.conjnli.pairs import load_pairs
from namesake.studies.conjnli.roles.tagger import Tagger, Tokens, load_tagger
from namesake.training.epoch import infer

_FILE = "features.safetensors"
_CHUNK = 16384  # sentences whose tokens are held at once


class _FirstToken(nn.Module):
    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(self, batch: Sequence[Tokens]) -> Tensor:
        states = self.tagger.model.base_model(**self.tagger.inputs(batch)).last_hidden_state
        return states[:, 0].clone()  # a view would keep every token's state alive


def sentence_vectors(tagger: Tagger, texts: Sequence[str]) -> Tensor:
    """Return each text's first token's last state, with all predicates that were found marked."""
    vectors = []
    for start in range(0, len(texts), _CHUNK):
        plain = [tagger.tokenize(text) for text in texts[start : start + _CHUNK]]
        found = zip(plain, tagger.find_predicates(plain), strict=True)
        marked = [tokens._replace(predicates=predicates) for tokens, predicates in found]
        vectors += infer(_FirstToken(tagger), marked, Tensor.detach, "features")
    return torch.stack(vectors)


def write_features(*, tagger: Path, pairs: Path, features: Path) -> None:
    """Run the frozen tagger over one set of pairs."""
    weights = verify(tagger, "checkpoint")["files"]["model.safetensors"]
    rows: dict[str, int] = {}
    index = [
        [rows.setdefault(text, len(rows)) for text in (pair.premise, pair.hypothesis)]
        for pair in load_pairs(pairs)
    ]
    vectors = sentence_vectors(load_tagger(tagger), list(rows))
    with atomic_path(features) as partial:
        partial.mkdir()
        try:
            save_file({"vectors": vectors, "rows": torch.tensor(index)}, partial / _FILE)
        except SafetensorError as error:
            raise NamesakeError(f"{features}: could not be written: {error}") from error
        seal(
            partial, "role-features", tagger=weights, width=vectors.shape[1], pairs=sha256_of(pairs)
        )


def load_features(folder: Path, pairs: Path, tagger: str) -> list[tuple[Tensor, Tensor]]:
    """Return each pair's two vectors, which must come from weights with the digest `tagger`."""
    record = verify(folder, "role-features")
    if record["pairs"] != sha256_of(pairs):
        raise InputError(folder, f"belongs to other pairs than {pairs}; delete it and rerun")
    if record["tagger"] != tagger:
        raise InputError(folder, "comes from another tagger than the model was trained with")
    tensors = load_file(folder / _FILE)
    vectors = tensors["vectors"].unbind()
    return [(vectors[first], vectors[second]) for first, second in tensors["rows"].tolist()]
