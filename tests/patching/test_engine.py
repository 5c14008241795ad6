"""The fast engine against hooks on the stock forward pass, on every family and head."""

import random
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch

from namesake.errors import NamesakeError
from namesake.patching.engine import Engine
from namesake.patching.loading import load_for_mediation
from namesake.patching.mediators import Mediator
from namesake.patching.pairs.encode import PairEncoder
from namesake.patching.pairs.runs import CHANGED, ORIGINAL
from namesake.patching.pairs.texts import TextPair

pytestmark = pytest.mark.long

LABELS = {"num_labels": 3, "id2label": {0: "neutral", 1: "ENTAILMENT", 2: "contradiction"}}
KINDS = [(family, "CausalLM") for family in ("gpt2", "llama", "mistral", "qwen2", "qwen3")]
KINDS += [(family, "MaskedLM") for family in ("bert", "roberta", "xlm-roberta")]
KINDS += [(family, "SequenceClassification") for family in ("gpt2", "llama", "bert", "roberta")]


def texts(head):
    """A pair of one length, and one of two."""
    start, end = "Robin lost her keys and", " asked for help"
    if head == "SequenceClassification":
        response = ("not entailment", "entailment", "Robin lost", "Robin lost")
    elif head == "MaskedLM":
        response, end = ("her", "the"), end + " [MASK] keys"
    else:
        response = ("under the sofa", "under a new lock")
    return [
        TextPair(word, f"{start} she{end}", f"{start} {word}{end}", *response)
        for word in ("he", "a new friend")
    ]


def build(folder, family, head, **options):
    options |= LABELS if head == "SequenceClassification" else {}
    tiny.save_model(folder, family, head, num_hidden_layers=3, **options)
    model, tokenizer = load_for_mediation(folder)
    if family == "xlm-roberta" or family.startswith("qwen"):  # they would rebuild the tokeniser
        tokenizer = tiny.tokenizer("roberta" if head == "MaskedLM" else family)
    if head == "MaskedLM":
        tokenizer.add_special_tokens({"mask_token": tiny.MASK})
    encoder = PairEncoder(model, tokenizer)
    return model, tokenizer, [encoder.encode(text) for text in texts(head)]


@pytest.fixture(scope="module", params=KINDS, ids="-".join)
def built(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("model"), *request.param)


def random_patches(sites, count=24):
    draw, spans = random.Random(0), (None, "change", "last", "all")

    def mediator():
        site = draw.choice(sites)
        units = draw.sample(range(4 if site.startswith("head") else 32), draw.choice([1, 3]))
        layer = 0 if site == "embedding" else draw.randrange(3)
        whole = site != "output" and draw.random() < 0.3
        return Mediator(site, layer, None if whole else units, draw.choice(spans))

    return [[mediator() for _ in range(draw.choice([1, 1, 2, 5]))] for _ in range(count)]


@pytest.mark.parametrize("device", tiny.DEVICES)
def test_patches_equal_plain_hooks(built, device):
    model, _, pairs = built
    assert [pair.shared.all() for pair in pairs] == [True, False]
    engines = [Engine(model.to(device), budget) for budget in (30, None)]
    assert engines[0].fallback_reason is None
    hooks, traces = engines[0].plain, [list(engine.traces(pairs)) for engine in engines]
    for index, pair in enumerate(pairs):
        plain = hooks.trace(pair, gradients=False)
        heads = ["head"] if pair.is_aligned else []
        patches = random_patches(["embedding", "mlp", "output", "head_output", *heads])
        for into in (ORIGINAL, CHANGED):
            expected = hooks.log_y(plain, patches, into)
            assert np.abs(expected - plain.log_y[into]).max() > 1e-3
            for engine, own in zip(engines, traces, strict=True):
                found = engine.patched(own[index], patches, into)
                np.testing.assert_allclose(found, expected, atol=1e-4)
    model.cpu()


def stock_log_y(model, tokenizer, prompt, text):
    """From the text alone, with no rows, masks or positions of ours."""
    if text.original_second:
        inputs = tokenizer(prompt, text.original_second, return_tensors="pt")
        entailed = model(**inputs).logits.softmax(dim=1)[0, 1]
        return ((1 - entailed) / entailed).log().item()
    means = []
    for ending in (text.numerator, text.denominator):
        if "[MASK]" in prompt:
            ids = tokenizer(prompt.replace("[MASK]", tokenizer.mask_token))["input_ids"]
            (word,) = tokenizer(f" {ending}", add_special_tokens=False)["input_ids"]
            means.append(
                model(torch.tensor([ids])).logits[0, ids.index(tokenizer.mask_token_id), word]
            )
        else:
            ids = tokenizer(f"{prompt} {ending}", return_tensors="pt")["input_ids"]
            labels = ids.clone()
            labels[:, : len(tokenizer(prompt)["input_ids"])] = -100
            means.append(-model(ids, labels=labels).loss)
    return (means[0] - means[1]).item()


def test_responses_equal_the_stock_models(built):
    model, tokenizer, pairs = built
    head = type(model).__name__.rpartition("For")[2]
    for text, trace in zip(texts(head), Engine(model).traces(pairs), strict=True):
        expected = [stock_log_y(model, tokenizer, p, text) for p in (text.original, text.changed)]
        np.testing.assert_allclose(trace.log_y, expected, atol=1e-4)


def test_a_whole_layer_carries_the_total_effect(built):
    model, _, pairs = built
    engine = Engine(model)
    layers = [[Mediator("input")], *([Mediator("output", layer)] for layer in range(3))]
    for trace in engine.traces(pairs):
        assert abs(np.diff(trace.log_y)) > 1e-4
        for into in (ORIGINAL, CHANGED):
            found = engine.patched(trace, layers, into)
            np.testing.assert_allclose(found, trace.log_y[1 - into], atol=2e-5)


def test_a_run_patched_with_itself_does_not_change(built):
    model, _, (pair, _) = built
    engine = Engine(model)
    (trace,) = engine.traces([pair])
    # The rows still count as differing, so every patch is really computed.
    for state in trace.states.values():
        for tensor in state:
            tensor[CHANGED] = tensor[ORIGINAL]
    patches = [[], *random_patches(["embedding", "head", "mlp", "output"])]
    found = engine.patched(trace, patches, ORIGINAL)
    np.testing.assert_allclose(found, trace.log_y[ORIGINAL], atol=2e-5)


def test_estimates_are_the_slope_of_exact_patching(built):
    model, _, (pair, _) = built
    engine, step = Engine(deepcopy(model).double()), 1e-3
    (trace,) = engine.traces([pair], gradients=True)
    by_hooks, start = engine.plain.trace(pair, gradients=True), trace.log_y[ORIGINAL]
    for site in ("embedding", "head", "head_output", "mlp", "output"):
        estimated = trace.estimate(Mediator(site), ORIGINAL) - start
        expected = by_hooks.estimate(Mediator(site), ORIGINAL) - start
        np.testing.assert_allclose(estimated, expected, atol=1e-5, err_msg=site)
        value, *others = trace.states[site, 0]
        nudged = torch.stack([value[ORIGINAL], value[ORIGINAL].lerp(value[CHANGED], step)])
        near = replace(trace, states={**trace.states, (site, 0): (nudged, *others)})
        patches = [[Mediator(site, 0, unit)] for unit in range(len(estimated))]
        slope = (engine.patched(near, patches, ORIGINAL) - start) / step
        largest = np.abs(slope).max()
        np.testing.assert_allclose(estimated, slope, atol=1e-3 + 0.01 * largest, err_msg=site)
        assert largest > 1e-4, site


def test_a_wrongly_wired_family_is_an_error(tmp_path, monkeypatch):
    model, _, pairs = build(tmp_path, "llama", "CausalLM")
    monkeypatch.setattr("namesake.models.local.families.Llama.final", lambda self, hidden: hidden)
    with pytest.raises(NamesakeError, match="own forward pass, so this llama variant"):
        list(Engine(model).traces(pairs))


def test_a_classifier_without_a_padding_token_reads_the_last_token_whatever_it_is(tmp_path):
    words = tiny.tokenizer("gpt_neox")
    last = words.decode(len(words) - 1)
    options = {"pad_token_id": None, "vocab_size": len(words), **LABELS}
    tiny.save_model(tmp_path, "gpt_neox", "SequenceClassification", **options)
    model = load_for_mediation(tmp_path)[0]
    text = TextPair("a", f"Mary.{last}", f"James.{last}", "entailment", "neutral")
    ids = words(text.original, return_tensors="pt").input_ids
    assert ids[0, -1] == model.config.vocab_size - 1
    (trace,) = Engine(model).traces([PairEncoder(model, words).encode(text)])
    neutral, entailed, _ = model(ids).logits[0].tolist()
    assert trace.log_y[ORIGINAL] == pytest.approx(entailed - neutral, abs=1e-5)


@pytest.mark.parametrize("family", ["distilbert", "deberta-v2", "bart"])
def test_other_classifiers_are_patched_by_hooks(tmp_path, family):
    options = {"decoder_layers": 2, "decoder_attention_heads": 4} if family == "bart" else {}
    folder = tiny.save_model(tmp_path, family, "SequenceClassification", **LABELS, **options)
    model, tokenizer = load_for_mediation(folder)[0], tiny.tokenizer("roberta")
    engine, encoder = Engine(model), PairEncoder(model, tokenizer)
    assert engine.shape.layers == (4 if family == "bart" else 2)
    own = texts("SequenceClassification")
    equal, unequal = engine.traces(map(encoder.encode, own), gradients=True)
    expected = stock_log_y(model, tokenizer, own[1].original, own[1])
    assert unequal.log_y[ORIGINAL] == pytest.approx(expected, abs=1e-4)
    last = [[Mediator("output", engine.shape.layers - 1)]]
    assert engine.patched(equal, last, ORIGINAL) == pytest.approx(equal.log_y[CHANGED], abs=1e-5)
    assert unequal.estimate(Mediator("output", 0), CHANGED).std() > 0
    with pytest.raises(NamesakeError, match="no head site"):
        engine.patched(equal, [[Mediator("head")]], ORIGINAL)


@pytest.mark.parametrize(
    ("mediator", "message"),
    [
        (Mediator("head", 0, 0), "pair a new friend: its inputs differ in length"),
        (Mediator("mlp", 3), "from 0 to 2"),
        (Mediator("mlp", 0, -1), "from 0 to 31"),
        (Mediator("neuron"), "the sites are"),
        (Mediator("mlp", at="name"), "has no 'name' positions"),
    ],
)
def test_a_mediator_that_does_not_fit_is_named(tmp_path, mediator, message):
    model, _, (_, pair) = build(tmp_path, "gpt2", "CausalLM")
    engine = Engine(model)
    with pytest.raises(NamesakeError, match=message):
        engine.patched(next(engine.traces([pair])), [[mediator]], ORIGINAL)


def test_a_causal_model_gets_its_tokenisers_start_token_and_no_end_token(tmp_path):
    model, _ = load_for_mediation(tiny.save_model(tmp_path, "llama"))
    text, plain, marking = texts("CausalLM")[1], tiny.tokenizer("llama"), tiny.tokenizer("roberta")
    pair = PairEncoder(model, marking).encode(text)
    started = [f"<s>{prompt}" for prompt in (text.original, text.changed)]
    expected = [stock_log_y(model, plain, prompt, text) for prompt in started]
    assert abs(expected[0] - stock_log_y(model, plain, text.original, text)) > 1e-3
    np.testing.assert_allclose(next(Engine(model).traces([pair])).log_y, expected, atol=1e-4)
