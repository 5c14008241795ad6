"""Run an embedder with sentence-transformers, which knows its pooling and its similarity."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from transformers import AutoModel

from namesake.downloads.adapters import apply_adapter
from namesake.downloads.pretrained import adapter_in, load_pretrained, reading_model
from namesake.items.item import Item
from namesake.models.local.devices import choose_device
from namesake.models.local.loading import check_finite
from namesake.models.local.running import Reach, Runner
from namesake.models.protocol import check_lengths
from namesake.settings import ScorerSettings

_PROMPT_NAMES = {"query": ("query",), "document": ("document", "passage", "corpus")}
_TOKENS_A_TEXT = 128  # an assumed length, to turn a budget of tokens into a batch size
_BATCHES_AT_A_TIME = 8


class Embedder(Runner[Item]):
    def __init__(self, folder: Path, settings: ScorerSettings, device: str | None) -> None:
        from sentence_transformers import SentenceTransformer  # takes seconds

        with reading_model(folder):
            model = SentenceTransformer(
                str(folder),
                device=str(choose_device(device)),
                local_files_only=True,
                model_kwargs={"dtype": settings.dtype},
            )
        super().__init__(model, settings.token_budget, settings.is_mixed)
        self._tokenizer = deepcopy(model.tokenizer)  # `prepare` runs in another thread
        # The library would go on with random values for missing weights, so load them checked too.
        inner = getattr(self.model, "transformers_model", None)
        load_pretrained(folder, type(inner) if inner else AutoModel, may_be_new=("pooler.",))
        if adapter := adapter_in(folder):
            with reading_model(folder):
                apply_adapter(inner, adapter)
        own = self.model.prompts
        self.prompts = {
            role: next(filter(None, map(own.get, (*names, self.model.default_prompt_name))), "")
            for role, names in _PROMPT_NAMES.items()
        }
        self.traits = self._traits("embedder", self.model.max_seq_length)

    def show(self, item: Item) -> dict[str, str]:
        return {
            "Query": self.prompts["query"] + item.question,
            "Document": self.prompts["document"] + item.context,
        }

    def prepare(self, items: Sequence[Item]) -> list[Item]:
        """Refuse long texts, which the library would silently cut at a different place by name."""
        texts = list({text for item in items for text in self.show(item).values()})
        tokens = self._tokenizer(texts, verbose=False)["input_ids"] if texts else []
        check_lengths(map(len, tokens), self.traits.max_length)
        return list(items)

    def _score(self, prompts: Sequence[Item], reach: Reach) -> list[np.ndarray]:
        scores: list[np.ndarray] = []
        size = _BATCHES_AT_A_TIME * self._batch_size
        for start in range(0, len(prompts), size):
            items = prompts[start : start + size]
            queries = self.embed("query", [item.question for item in items])
            documents = self.embed("document", [item.context for item in items])
            scores += list(self.model.similarity_pairwise(queries, documents).numpy()[:, None])
            reach(len(scores) / len(prompts))
        check_finite(scores, self.model)
        return scores

    def forward(self, inputs: dict[str, Any]) -> Any:
        """Return the vectors of texts that are already tokenised."""
        return self.model(inputs)["sentence_embedding"]

    @property
    def _batch_size(self) -> int:
        return max(self.token_budget // _TOKENS_A_TEXT, 1)

    def embed(self, role: str, texts: list[str]) -> Any:
        places = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        vectors = getattr(self.model, f"encode_{role}")(
            list(places),
            prompt=self.prompts[role],
            batch_size=self._batch_size,
            show_progress_bar=False,
            convert_to_tensor=True,
        )
        return vectors.float().cpu()[[places[text] for text in texts]]
