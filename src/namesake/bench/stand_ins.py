"""Full-size models with random weights, for timing on a machine that cannot reach the hub."""

from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from namesake.audit.design.design import Design
from namesake.models.local.encoding import Encoder, Layout, longest_input

# Where the real model's sizes differ from transformers' defaults.
_SIZES: dict[str, dict[str, int]] = {
    "gpt2": {},
    "bert": {},
    "roberta": {"vocab_size": 50265, "max_position_embeddings": 514, "type_vocab_size": 1},
    "llama": {  # SmolLM2-135M
        "vocab_size": 49152,
        "hidden_size": 576,
        "intermediate_size": 1536,
        "num_hidden_layers": 30,
        "num_attention_heads": 9,
        "num_key_value_heads": 3,
    },
}


def stand_in(architecture: str, likelihood: bool, design: Design) -> tuple[Any, Encoder]:
    layout: Layout = "likelihood" if likelihood else "joined" if architecture == "gpt2" else "pair"
    model_class = {
        "likelihood": transformers.AutoModelForCausalLM,
        "joined": transformers.AutoModelForSequenceClassification,
        "pair": transformers.AutoModelForMultipleChoice,
    }[layout]
    config = transformers.AutoConfig.for_model(
        architecture, num_labels=1, pad_token_id=1, **_SIZES[architecture]
    )
    torch.manual_seed(0)
    texts = [
        f"Q: {' '.join(template.fill(*cell).texts)} A:"
        for index, template in enumerate(design.templates)
        for cell in design.cells(index)
    ]
    tokenizer = _word_tokenizer(texts)
    return model_class.from_config(config), Encoder(
        tokenizer, layout, longest_input(config, tokenizer)
    )


def causal_stand_in(texts: list[str]) -> tuple[Any, Any]:
    torch.manual_seed(0)
    return transformers.GPT2LMHeadModel(transformers.GPT2Config()), _word_tokenizer(texts)


def _word_tokenizer(texts: list[str]) -> Any:
    """Return a tokeniser with a token for each word and mark, which is near the real count."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    trainer = trainers.WordLevelTrainer(special_tokens=special, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A", pair="<s> $A </s> $B </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )
