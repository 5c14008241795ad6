"""Open a model for mediation, under the head that it was saved with."""

from pathlib import Path
from typing import Any

import torch
import transformers

from namesake.downloads.pretrained import load_config, load_pretrained
from namesake.errors import InputError
from namesake.patching.pairs.encode import kind_of

_CLASSES = {
    "causal": "AutoModelForCausalLM",
    "masked": "AutoModelForMaskedLM",
    "classifier": "AutoModelForSequenceClassification",
}


def load_for_mediation(folder: Path, random_seed: int | None = None) -> tuple[Any, Any]:
    """Return the model and its tokeniser. With a seed, the weights are random, as a control."""
    architecture = (load_config(folder).architectures or ["model of no stated architecture"])[0]
    if (kind := kind_of(architecture)) is None:
        raise InputError(
            folder,
            f"is a {architecture}; mediation needs a causal or masked language model, or a "
            "sequence classifier",
        )
    model_class = getattr(transformers, _CLASSES[kind])
    model, tokenizer = load_pretrained(folder, model_class)
    if random_seed is not None:
        torch.manual_seed(random_seed)
        model = model_class.from_config(model.config).eval()
    return model, tokenizer
