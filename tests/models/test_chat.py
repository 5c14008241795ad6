"""Where a reply starts, for templates that behave as well-known ones do."""

import json

import pytest
import tiny
import torch
import transformers

import namesake
from namesake.errors import NamesakeError
from namesake.items.item import TURN, Item
from namesake.models.local.source import load_local
from namesake.models.protocol import Use
from namesake.settings import ScorerSettings

pytestmark = pytest.mark.long

TURNS = "{% for m in messages %}<s>{{ m.role }}\n{% if m.role == 'assistant' %}REPLY{% endif %}"
TURNS += "{{ m.content }}</s>{% endfor %}{% if add_generation_prompt %}<s>assistant\nASK{% endif %}"
EMPTY = "<think>\n\n</think>\n\n"
OFF = "{% if enable_thinking is defined and not enable_thinking %}" + EMPTY
USER = "<s>user\nTEXT</s><s>assistant\n"


def turns(reply="", ask=""):
    return TURNS.replace("REPLY", reply).replace("ASK", ask + "{{ '' }}")


# A template, and the text that stands before a reply to TEXT.
TEMPLATES = {
    "plain": (turns(), USER),
    "qwen3": (turns(EMPTY, OFF + "{% endif %}"), USER + EMPTY),
    "qwen3.5": (turns(EMPTY, OFF + "{% else %}<think>\n{% endif %}"), USER + EMPTY),
    "always thinks": (turns("", "<think>\n"), USER),
    "switch in the prompt alone": (turns("", OFF + "{% endif %}"), USER + EMPTY),
    "channels": (turns("final:"), USER + "final:"),
    "llama 3.2": ("{{ strftime_now('%d %b %Y') }}" + turns(), "01 Jan 2025" + USER),
    "mistral": (
        "{% for m in messages if m.role != 'system' %}{% if m.role == 'user' %}[INST] "
        "{% if loop.last and messages[0].role == 'system' %}{{ messages[0].content }}: {% endif %}"
        "{{ m.content }}[/INST]{% else %} {{ m.content }}</s>{% endif %}{% endfor %}",
        "[INST] TEXT[/INST] ",
    ),
}


def save(folder, template):
    tiny.save_model(folder, "llama", max_position_embeddings=400)
    (folder / "chat_template.jinja").write_text(template)
    return folder


@torch.no_grad()
def likelihood(model, tokenizer, prompt, reply):
    ids, start = tokenizer(prompt + reply).input_ids, len(tokenizer(prompt).input_ids)
    logs = model(torch.tensor([ids])).logits[0].log_softmax(-1)
    return sum(logs[place - 1, ids[place]].item() for place in range(start, len(ids)))


@pytest.mark.parametrize("name", TEMPLATES)
def test_choices_are_scored_where_a_reply_stands(tmp_path, name):
    template, before = TEMPLATES[name]
    save(tmp_path, template)
    stock = transformers.AutoModelForCausalLM.from_pretrained(tmp_path), tiny.tokenizer("llama")
    choices = ("go home and look under the sofa", "buy a new lock for him")
    for own, text in [(False, "Q: Why?\nA:"), (True, "Why?")]:
        item = Item("a", "Why?", "", choices, roles=("user",) * own)
        model = load_local(tmp_path, Use("choice", own), ScorerSettings(), "cpu", chat=True)
        whole = before.replace("TEXT", text)
        assert model.show(item) == {"Prompt": whole.rstrip(" ")}
        prompt = whole.rstrip(" " if own else None)
        expected = [likelihood(*stock, prompt, whole[len(prompt) :] + c) for c in choices]
        assert model.score(model.prepare([item]))[0] == pytest.approx(expected, abs=1e-3)
    assert bool(model.traits.template) == (name != "plain")


def test_a_system_message_that_a_finished_reply_would_drop_is_kept(tmp_path):
    save(tmp_path, TEMPLATES["mistral"][0])
    model = load_local(
        tmp_path, Use("choice", own_prompts=True), ScorerSettings(), "cpu", chat=True
    )
    item = Item("a", f"Be kind{TURN}Why?", "", ("a", "b"), roles=("system", "user"))
    assert model.show(item) == {"Prompt": "[INST] Be kind: Why?[/INST]"}


def test_the_date_is_recorded_and_scores_from_another_prompt_are_not_reused(tmp_path):
    items = tiny.write_jsonl(tmp_path / "items.jsonl", tiny.slotted_records(2))
    options = {"items": items, "k": 2, "chat": True, "out": tmp_path / "out"}
    result = namesake.audit_model(save(tmp_path / "m", TEMPLATES["llama 3.2"][0]), **options)
    assert "2025-01-01" in (result.out / "report.html").read_text()
    record = json.loads((result.out / "audit.json").read_text())
    assert record["identity"].pop("chat template") == {"date": "2025-01-01"}
    (result.out / "audit.json").write_text(json.dumps(record))  # as an earlier release wrote it
    with pytest.raises(NamesakeError, match="differs in its chat template"):
        namesake.audit_model(tmp_path / "m", **options)
