"""A sequence classifier for any decoder, even one for which transformers has none."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.modeling_outputs import SequenceClassifierOutput


def is_decoder(config: Any) -> bool:
    """Return whether the model is causal. BERT and its kin are only if their config says so."""
    masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    return (
        type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        and not config.is_encoder_decoder
        and (not masked or getattr(config, "is_decoder", False))
    )


def classifier_class(config: Any) -> Any:
    has_one = type(config) in transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING
    if has_one or not is_decoder(config):
        return transformers.AutoModelForSequenceClassification
    causal = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    family: Any = next(base for base in causal.__mro__ if base.__name__.endswith("PreTrainedModel"))

    class LastToken(family):
        """A linear layer on the last token's state, like most decoders' classifiers."""

        def __init__(self, config: Any) -> None:
            super().__init__(config)
            setattr(self, self.base_model_prefix, transformers.AutoModel.from_config(config))
            width = config.get_text_config().hidden_size
            self.score = nn.Linear(width, config.num_labels, bias=False)
            self.post_init()

        def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: Any) -> Any:
            mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
            states = self.base_model(input_ids, attention_mask=mask, use_cache=False)[0]
            last = states[range(len(states)), mask.cumsum(dim=1).argmax(dim=1).cpu()]
            return SequenceClassifierOutput(logits=self.score(last))

    LastToken.__name__ = family.__name__.replace("PreTrainedModel", "ForSequenceClassification")
    LastToken.__module__ = family.__module__  # where transformers looks for what it supports
    return LastToken
