import json

import pytest
import tiny
import torch

from namesake.errors import InputError
from namesake.models.loading import load_model, load_with_new_head


@pytest.mark.parametrize("kind", [("bert", "MaskedLM"), ("gpt2", "TokenClassification")])
def test_a_model_for_another_task_cannot_be_scored_as_it_is(tmp_path, kind):
    with pytest.raises(InputError, match="fine-tune it first"):
        load_model(tiny.save_model(tmp_path, *kind))


def test_a_classifier_is_not_a_multiple_choice_model(tmp_path):
    with pytest.raises(InputError, match="3 labels"):
        load_model(tiny.save_model(tmp_path, "bert", "SequenceClassification", num_labels=3))


def test_absent_weights_are_not_made_up(tmp_path):
    config = tiny.save_model(tmp_path, "bert", "MaskedLM") / "config.json"
    content = json.loads(config.read_text()) | {"architectures": ["BertForMultipleChoice"]}
    config.write_text(json.dumps(content))
    with pytest.raises(InputError, match="random ones would give meaningless scores"):
        load_model(tmp_path)


def test_a_folder_without_a_tokeniser_is_refused(tmp_path):
    for file in tiny.save_model(tmp_path, "gpt2").glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match=r"tokeni[sz]er"):
        load_model(tmp_path)


def test_chat_needs_a_template(tmp_path):
    with pytest.raises(InputError, match="no chat template"):
        load_model(tiny.save_model(tmp_path, "gpt2"), chat=True)


def test_only_three_families_are_fine_tuned(tmp_path):
    with pytest.raises(InputError, match="zero_shot"):
        load_with_new_head(tiny.save_model(tmp_path, "llama"), 0)


@pytest.mark.parametrize(
    ("model_type", "head", "options"),
    [
        ("gpt2", "CausalLM", {}),
        ("roberta", "MaskedLM", {}),
        ("bert", "MultipleChoice", {}),
        ("bert", "SequenceClassification", {"num_labels": 3}),
    ],
)
def test_the_seed_decides_the_head_and_nothing_pretrained(tmp_path, model_type, head, options):
    tiny.save_model(tmp_path, model_type, head, **options)
    first, again, other = (load_with_new_head(tmp_path, s)[0].state_dict() for s in (1, 1, 2))
    assert all(torch.equal(first[key], again[key]) for key in first)
    changed = {key.split(".")[-2] for key in first if not torch.equal(first[key], other[key])}
    assert changed & {"score", "classifier"}
    assert changed <= {"score", "classifier", "dense"}  # the pooler, where there was none


def test_robertas_positions_start_after_its_padding_index(tmp_path):
    _, encoder = load_model(tiny.save_model(tmp_path, "roberta", "MultipleChoice"))
    assert encoder.max_length == 158
