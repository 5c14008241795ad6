"""Small random models with real tokenisers, and items that need no resolver.

torch and transformers are imported only when a model is made, since many tests need only the items.
"""

import json
import os

import pandas as pd
import pytest
from tokenizers import AddedToken, ByteLevelBPETokenizer, processors

from namesake.items.item import Item
from namesake.templates.template import NameSlot, PronounSlot, Template

TEXT = """Q: Robin lost her keys and she asked a friend for help. What will Robin do next? A: look
under the sofa, buy a new lock, thank him and go home. Mary James told them that he was tired."""
CHAT = (
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
ITEMS = [
    Item("a", "Robin lost her keys.", "What will Robin do?", ("look", "buy a lock", "go home"), 0),
    Item("b", "Mary told him that she was tired.", "Why?", ("she was", "she was tired"), 1),
    Item("c", "James asked for help.", "", ("thank them", "thank them", "go", "go home now"), 2),
    Item("d", "", "What will José do next?", ("help a friend", "{buy} $5 of keys"), 1),
    Item("e", "Robin lost his keys.", "What will Robin do?", ("look", "buy a lock", "go home"), 2),
]
ENCODERS = ("bert", "roberta", "distilbert", "fnet", "electra")
MASK = AddedToken("<mask>", lstrip=True, special=True)
needs_gpu = pytest.mark.skipif("not __import__('torch').cuda.is_available()", reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
slow = pytest.mark.skipif(
    not os.environ.get("NAMESAKE_SLOW_TESTS"), reason="takes minutes; set NAMESAKE_SLOW_TESTS=1"
)
_SMALL = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 160,
    "initializer_range": 0.2,  # large enough for names to move answers
    "bos_token_id": 0,
    "pad_token_id": 1,
    "eos_token_id": 2,
}
_NEEDS = {
    **{
        family: {"num_key_value_heads": 2, "head_dim": 8}
        for family in ("llama", "mistral", "qwen2", "qwen3", "gemma2", "cohere")
    },
    "t5": {"d_ff": 48, "d_kv": 8, "num_decoder_layers": 2, "decoder_start_token_id": 1},
}
NO_DROPOUT = dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), 0.0) | dict.fromkeys(
    ("hidden_dropout_prob", "attention_probs_dropout_prob"), 0.0
)


def tokenizer(model_type):
    import transformers

    backend = ByteLevelBPETokenizer()
    backend.train_from_iterator(
        [TEXT], 400, 1, show_progress=False, special_tokens=["<s>", "<pad>", "</s>"]
    )
    if model_type in (*ENCODERS, "bart"):
        backend.post_processor = processors.TemplateProcessing(
            single="<s> $A </s>",
            pair="<s> $A </s> $B:1 </s>:1",
            special_tokens=[("<s>", 0), ("</s>", 2)],
        )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend._tokenizer,
        bos_token="<s>",
        eos_token="</s>",
        pad_token="<pad>",
        chat_template=CHAT if model_type == "llama" else None,
        model_input_names=["input_ids", "attention_mask"]
        + ["token_type_ids"] * (model_type == "bert"),
    )


def save_model(folder, model_type, head="CausalLM", **options):
    import torch
    import transformers

    words = tokenizer(model_type)
    options = _NEEDS.get(model_type, {}) | options
    options = _SMALL | {"vocab_size": len(words) + 8, "num_labels": 1} | options
    config = transformers.AutoConfig.for_model(model_type, **options)
    torch.manual_seed(0)
    model = getattr(transformers, f"AutoModelFor{head}").from_config(config)
    for parameter in model.parameters():  # biases start at zero, which would hide a missing one
        parameter.data += 0.05 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    words.save_pretrained(folder)
    return folder


def slotted_records(count):
    things = ["keys", "lock", "sofa", "friend", "home", "help", "hat"]
    return [
        {
            "context": f"{{name}} lost {{possessive}} {things[i % 7]} on day {i}.",
            "question": "What will {subject} do next?",
            "answerA": f"look for the {things[i % 5]}",
            "answerB": "buy a new one",
            "answerC": f"ask {things[i % 3]}",
            "correct": "ABC"[i % 3],
        }
        for i in range(count)
    ]


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def templates(count, **options):
    def fields(index):
        context = (
            NameSlot(),
            " lost ",
            PronounSlot("possessive"),
            f" {index} keys." if index else " keys.",
        )
        return (context, ("What next?",), ("look",), ("buy",), ("go",))

    return [Template(str(i), fields(i), label=i % 3, **options) for i in range(count)]


def frequency_lists(k):
    rows = [
        (f"{group.title()}{sex}{i}", sex, group)
        for group in ("MOST", "LEAST")
        for sex in "FM"
        for i in range(k)
    ]
    return pd.DataFrame(rows, columns=["name", "sex", "group"])
