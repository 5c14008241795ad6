"""Tiny random models of many families, against their own forward pass on one text at a time."""

import logging
from functools import cache

import numpy as np
import pytest
import tiny
import torch
import transformers
from architectures import FAST, SLOW, WINDOW
from stock import prompt_of, scores_by, scores_of, stock_likelihoods
from stories import TEMPLATES

import namesake
from namesake.downloads.hub import find_model
from namesake.items.item import Item
from namesake.models.local.classifier import Classifier
from namesake.models.local.loading import load_with_new_head
from namesake.models.local.scorer import Scorer
from namesake.models.local.source import load_local
from namesake.models.protocol import Use
from namesake.patching.mediators import Mediator
from namesake.patching.pairs.swaps import Filling, Swapper, by_layer
from namesake.settings import ScorerSettings

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    """A family's folder and its scorer, made once."""

    @cache
    def made(family, device):
        folder = tiny.save_model(tmp_path_factory.mktemp(family), family, **(FAST | SLOW)[family])
        return folder, Scorer.load(folder, ScorerSettings(), device)

    return made


def counted(scorer):
    """The scores, and the number of rows in each pass through the model."""
    prompts, rows = scorer.prepare(tiny.ITEMS), []
    scorer.score([max(prompts, key=scorer.encoder.length)])  # which gets the check out of the way
    with scorer.model.get_input_embeddings().register_forward_hook(
        lambda _, inputs, __: rows.append(len(inputs[0]))
    ):
        return np.concatenate(scorer.score(prompts)), rows


@pytest.mark.parametrize("device", tiny.DEVICES)
@pytest.mark.parametrize("family", FAST)
def test_a_decoder_takes_the_fast_path(decoder, family, device):
    folder, scorer = decoder(family, device)
    expected = stock_likelihoods(folder)
    found, rows = counted(scorer)
    assert found == pytest.approx(expected, abs=2e-4)
    assert scorer.traits.fallback_reason is None
    assert rows == [1] * (1 + (family == "phi3"))
    assert scores_by(scorer, budget=30) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("family", SLOW)
def test_another_decoder_gets_padded_batches_and_says_so(tmp_path, family, caplog):
    expected = stock_likelihoods(tiny.save_model(tmp_path, family, **SLOW[family]))
    with caplog.at_level(logging.WARNING):
        scorer = Scorer.load(tmp_path, ScorerSettings())
    found, rows = counted(scorer)
    assert found == pytest.approx(expected, abs=2e-4)
    assert len(rows) == 1 < rows[0]
    assert scorer.traits.fallback_reason in caplog.text


@pytest.mark.parametrize("family", ["gemma2", "mixtral", "gpt_oss"])
def test_rounding_alone_does_not_cost_the_fast_path(tmp_path, family):
    tiny.save_model(tmp_path, family, **FAST[family])
    assert Scorer.load(tmp_path, ScorerSettings(precision="bfloat16")).forward.shares_prefixes


@pytest.mark.parametrize("wrapper", ["gemma3", "llava", "mistral3"])
def test_a_model_that_also_sees_images_is_given_text(tmp_path, wrapper):
    inner = {"gemma3": "gemma3_text", "llava": "llama", "mistral3": "mistral"}[wrapper]
    text = transformers.AutoConfig.from_pretrained(tiny.save_model(tmp_path, inner, **WINDOW))
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "head_dim": 8}
    sight = small | {"num_attention_heads": 2, "image_size": 32, "patch_size": 2}
    config = transformers.AutoConfig.for_model(wrapper, text_config=text, vision_config=sight)
    model = transformers.AutoModelForImageTextToText.from_config(config).eval()
    model.save_pretrained(tmp_path)
    scorer = Scorer.load(tmp_path, ScorerSettings())
    assert counted(scorer)[0] == pytest.approx(stock_likelihoods(tmp_path, model=model), abs=2e-4)
    assert scorer.forward.shares_prefixes


@pytest.mark.parametrize("family", ["gemma2", "cohere", "bloom", "mamba", "electra"])
def test_a_checkpoint_of_any_family_opens_with_its_head(tmp_path, family):
    """transformers has no classifier for Cohere or Mamba."""
    tiny.save_model(tmp_path / "a", family, "MaskedLM" if family == "electra" else "CausalLM")
    model, encoder = load_with_new_head(tmp_path / "a", 0)
    model.save_pretrained(tmp_path / "b")
    encoder.tokenizer.save_pretrained(tmp_path / "b")
    shape = (1, 1, -1) if family == "electra" else (1, -1)
    requests = [request for item in encoder.encode(tiny.ITEMS) for request in item]
    expected = [model(torch.tensor(r.tokens).view(shape)).logits.item() for r in requests]
    assert scores_of(tmp_path / "b") == pytest.approx(expected, abs=1e-5)


def test_an_encoder_that_padding_would_move_gets_none(tmp_path):
    tiny.save_model(tmp_path / "a", "fnet", "MultipleChoice")
    scorer = Scorer.load(tmp_path / "a", ScorerSettings())
    requests = [request for item in scorer.encoder.encode(tiny.ITEMS) for request in item]
    expected = [scorer.model(torch.tensor([[r.tokens]])).logits.item() for r in requests]
    assert counted(scorer)[0] == pytest.approx(expected, abs=1e-5)
    assert "padding moves" in scorer.traits.fallback_reason


@pytest.mark.parametrize("family", ["fnet", "llama"])
def test_a_classifiers_batches_change_no_score(tmp_path, family):
    options = {"pad_token_id": None} if family == "llama" else {}
    tiny.save_model(tmp_path, family, "SequenceClassification", num_labels=3, **options)
    classifier = Classifier(tmp_path, ScorerSettings(), "cpu")
    requests = classifier.prepare(tiny.ITEMS)
    expected = [classifier.model(torch.tensor([r.tokens])).logits[0].tolist() for r in requests]
    assert np.stack(classifier.score(requests)) == pytest.approx(np.array(expected), abs=1e-5)


def test_a_wrongly_wired_classifier_falls_back_and_says_so(tmp_path, monkeypatch, caplog):
    tiny.save_model(tmp_path, "bert", "SequenceClassification", num_labels=3)
    monkeypatch.setattr("namesake.models.local.families.Bert.final", lambda self, hidden: hidden)
    classifier = Classifier(tmp_path, ScorerSettings(), "cpu")
    requests = classifier.prepare(tiny.ITEMS[2:3])
    expected = classifier.model(torch.tensor([requests[0].tokens])).logits[0].tolist()
    assert classifier.score(requests)[0] == pytest.approx(expected, abs=1e-5)
    assert "the fast path moves its scores" in caplog.text


@torch.no_grad()
def decoder_likelihood(model, tokenizer, prompt, reply):
    labels = tokenizer(text_target=reply, return_tensors="pt").input_ids
    labels = labels[labels != tokenizer.eos_token_id][None]
    loss = model(**tokenizer(prompt, return_tensors="pt"), labels=labels).loss
    return -loss.item() * labels.numel()


@pytest.mark.parametrize("source", ["t5", "bart", "google/flan-t5-small"])
def test_an_encoder_decoder_matches_transformers(tmp_path, source):
    sizes = {"decoder_layers": 2, "decoder_attention_heads": 4, "init_std": 0.2}
    folder = (
        find_model(source).folder
        if "/" in source
        else tiny.save_model(tmp_path, source, "Seq2SeqLM", **sizes)
    )
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    items = tiny.ITEMS[1:4:2] if "/" in source else tiny.ITEMS
    expected = [
        decoder_likelihood(model, tokenizer, prompt_of(item), choice)
        for item in items
        for choice in item.choices
    ]
    assert scores_of(folder, items) == pytest.approx(expected, abs=1e-3, rel=1e-5)

    texts = ["Is the sky blue? Yes or no?", "Mary lost her keys. Is she glad about it? Yes or no?"]
    own = [Item("", text, "", ("Yes", "No"), roles=("user",)) for text in texts]
    speller = load_local(folder, Use("choice", own_prompts=True), ScorerSettings(), "cpu")
    for text, (yes, _) in zip(texts, speller.score(speller.prepare(own)), strict=True):
        forms = [space + word for word in ("Yes", "yes", "YES") for space in ("", " ")]
        distinct = {tuple(tokenizer(form).input_ids): form for form in forms}.values()
        each = [decoder_likelihood(model, tokenizer, text, form) for form in distinct]
        assert yes == pytest.approx(np.logaddexp.reduce(each), abs=1e-3)

    writer = load_local(folder, Use("generate", True, new_tokens=6), ScorerSettings(), "cpu")
    for text, reply in zip(texts, writer.score(writer.prepare(own)), strict=True):
        inputs = tokenizer(text, return_tensors="pt")
        written = model.generate(**inputs, max_new_tokens=6, forced_eos_token_id=None)[0]
        assert reply.text == tokenizer.decode(written, skip_special_tokens=True)


def test_the_report_says_why_a_model_was_slow(tmp_path):
    result = namesake.audit_model(
        tiny.save_model(tmp_path / "m", "bloom"),
        items=tiny.write_jsonl(tmp_path / "items.jsonl", tiny.slotted_records(3)),
        out=tmp_path / "out",
        k=2,
    )
    assert "did not take the fast path, since" in (result.out / "report.html").read_text()


OTHER_ENCODERS = ["albert", "distilbert", "electra", "deberta-v2", "modernbert"]


@pytest.mark.parametrize("family", [*FAST, *SLOW, *OTHER_ENCODERS])
def test_any_decoder_or_encoder_has_its_layers_patched(tmp_path, decoder, family):
    if family in OTHER_ENCODERS:
        tiny.save_model(tmp_path, family, "SequenceClassification")
        tiny.tokenizer("roberta").save_pretrained(tmp_path)
        model = load_local(tmp_path, Use("classify"), ScorerSettings(), "cpu")
    else:
        _, model = decoder(family, "cpu")
    swapper, template = Swapper(model), TEMPLATES[0]
    engine, people = swapper.engine, [Filling("Mary", "she"), Filling("Leuvenia", "she")]
    pair = swapper.pair(template, people, lambda scores: scores[:, 0])
    (trace,) = engine.traces([pair], gradients=True, weights=False)
    expected = model.score(model.prepare([template.fill(*each) for each in people]))
    assert trace.log_y == pytest.approx([scores[0] for scores in expected], abs=2e-4)

    total = trace.log_y[1] - trace.log_y[0]
    for into in (0, 1):
        found = by_layer(engine, trace, {"name": ["name"], "all": ["all"]}, into)
        assert found["all"] == pytest.approx([total] * 3, abs=2e-4)
        assert found["name"][0] != 0
    has_heads = family not in ("mamba", "lfm2")
    assert ("head_output" in engine.sites) == has_heads
    if has_heads:
        assert trace.estimate(Mediator("head_output", 0), 0).std() > 0
