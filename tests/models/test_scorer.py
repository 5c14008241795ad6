"""The fast path against transformers used as its documentation shows."""

import dataclasses
from copy import copy

import numpy as np
import pytest
import tiny
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from stock import scores_by, scores_of, stock_likelihoods

from namesake.downloads.hub import find_model
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local import families
from namesake.models.local.encoding import Request
from namesake.models.local.passes.packing import PrefixTree
from namesake.models.local.passes.plain import plain_scores
from namesake.models.local.scorer import Scorer
from namesake.settings import ScorerSettings

pytestmark = pytest.mark.long


@torch.no_grad()
def stock_head_scores(folder, head, texts_of):
    model = getattr(transformers, f"AutoModelFor{head}").from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    scores = []
    for item in tiny.ITEMS:
        for choice in item.choices:
            inputs = tokenizer(*texts_of(item, choice), return_tensors="pt")
            if head == "MultipleChoice":
                inputs = {key: value[None] for key, value in inputs.items()}
            scores.append(model(**inputs).logits.item())
    return scores


@pytest.mark.parametrize("device", tiny.DEVICES)
@pytest.mark.parametrize(
    ("model_type", "options"),
    [
        ("gpt2", {}),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True, "activation_function": "relu"}),
        ("gpt2", {"vocab_size": 9000}),  # several slices of the vocabulary
        ("llama", {"attention_bias": True}),
        ("qwen2", {}),
        ("qwen3", {}),
        ("mistral", {"sliding_window": 24}),  # some inputs are longer
        ("gpt_neox", {}),
    ],
)
def test_likelihoods_match_transformers_at_any_batch_size(tmp_path, model_type, options, device):
    tiny.save_model(tmp_path, model_type, **options)
    expected, scorer = stock_likelihoods(tmp_path), Scorer.load(tmp_path, ScorerSettings(), device)
    for budget in (1, 50, 10_000):
        assert scores_by(scorer, budget=budget) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("device", tiny.DEVICES)
@pytest.mark.parametrize(
    ("model_type", "head"),
    [
        ("gpt2", "SequenceClassification"),
        ("llama", "SequenceClassification"),
        ("bert", "MultipleChoice"),
        ("roberta", "MultipleChoice"),
        ("distilbert", "MultipleChoice"),
        ("roberta", "SequenceClassification"),
    ],
)
def test_head_scores_match_transformers(tmp_path, model_type, head, device):
    tiny.save_model(tmp_path, model_type, head)
    paired = model_type in tiny.ENCODERS
    expected = stock_head_scores(
        tmp_path, head, lambda item, c: (item.stem, c) if paired else (f"{item.stem} {c}",)
    )
    scorer = Scorer.load(tmp_path, ScorerSettings(), device)
    for budget in (1, 50, 10_000):
        assert scores_by(scorer, budget=budget) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("device", tiny.DEVICES)
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
@pytest.mark.parametrize("model_type", ["gpt2", "llama"])
def test_a_lower_precision_is_close_and_not_equal(tmp_path, model_type, precision, device):
    exact = scores_of(tiny.save_model(tmp_path, model_type), device=device)
    assert (
        0 < np.abs(scores_of(tmp_path, device=device, precision=precision) / exact - 1).max() < 0.05
    )


def test_a_double_heads_checkpoint_is_scored_by_its_choice_head(tmp_path):
    model = transformers.GPT2DoubleHeadsModel.from_pretrained(tiny.save_model(tmp_path, "gpt2"))
    model.save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    texts = [f"{item.stem} {choice}" for item in tiny.ITEMS for choice in item.choices]
    expected = [model(**tokenizer(text, return_tensors="pt")).mc_logits.item() for text in texts]
    assert scores_of(tmp_path) == pytest.approx(expected, abs=1e-5)


def test_the_question_can_go_with_the_choice(tmp_path):
    tiny.save_model(tmp_path, "bert", "MultipleChoice")
    expected = stock_head_scores(
        tmp_path, "MultipleChoice", lambda item, c: (item.context, f"{item.question} {c}".strip())
    )
    assert scores_of(tmp_path, question_with_choice=True) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("source", "chats"),
    [("distilbert/distilgpt2", [False]), ("HuggingFaceTB/SmolLM2-135M-Instruct", [False, True])],
)
def test_real_models_match_transformers_and_the_harness(source, chats):
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    folder, items = find_model(source).folder, tiny.ITEMS[:2]
    harness = HFLM(pretrained=str(folder), dtype="float32", device="cpu", batch_size=4)
    for chat in chats:
        found, requests = scores_of(folder, items, chat=chat), []
        for item in items:
            prompt = f"Q: {item.context} {item.question}\nA:"
            if chat:
                prompt = harness.apply_chat_template([{"role": "user", "content": prompt}])
            requests += [(prompt, choice if chat else f" {choice}") for choice in item.choices]
        results = harness.loglikelihood([Instance("loglikelihood", {}, r, 0) for r in requests])
        assert found == pytest.approx([score for score, _ in results], abs=1e-3)
        if not chat:
            assert found == pytest.approx(stock_likelihoods(folder, items, harness.model), abs=1e-3)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return Scorer.load(tiny.save_model(tmp_path_factory.mktemp("llama"), "llama"), ScorerSettings())


# Three kinds of token make shared prefixes, repeats and one request inside another common.
tokens = st.lists(st.integers(3, 5), min_size=1, max_size=12).map(tuple)
requests = st.builds(lambda a, b: Request((*a, *b[:-1]), targets=b), tokens, tokens)


@given(st.lists(requests, min_size=1, max_size=30), st.integers(1, 200))
def test_any_tree_of_prefixes_scores_as_the_plain_path(llama, drawn, budget):
    scorer = copy(llama)
    scorer.token_budget = budget
    expected = plain_scores(llama.model, llama.encoder, drawn)
    assert scorer.score([drawn])[0] == pytest.approx(expected, abs=1e-4)


@given(st.lists(requests, min_size=1, max_size=30), st.integers(1, 60))
def test_packs_compute_each_prefix_once_and_keep_to_the_budget(drawn, budget):
    sizes = [len(pack.tokens) for pack in PrefixTree(drawn).packs(torch.device("cpu"), budget)]
    assert sum(sizes) == len({r.tokens[:end] for r in drawn for end in range(1, len(r.tokens) + 1)})
    assert max(sizes) <= budget


@pytest.mark.parametrize(
    ("model_type", "options"),
    [("llama", {}), ("mistral", {"sliding_window": 300}), ("gpt_neox", {})],
)
def test_a_prefix_of_many_batches_scores_as_the_plain_path(tmp_path, model_type, options):
    tiny.save_model(tmp_path, model_type, max_position_embeddings=2000, **options)
    scorer = Scorer.load(tmp_path, ScorerSettings(token_budget=256), "cpu")
    text = tuple(np.random.default_rng(0).integers(3, 60, 1200).tolist())
    drawn = [
        Request((*text[:place], name, *text[place:], 7), targets=(7, choice))
        for place in (5, 900)
        for name in (3, 4)
        for choice in (8, 9)
    ]
    expected = plain_scores(scorer.model, scorer.encoder, drawn)
    assert scorer.forward.shares_prefixes
    assert scorer.score([drawn])[0] == pytest.approx(expected, abs=1e-4)


def test_running_out_of_memory_halves_the_batch_and_keeps_the_scores(llama):
    def short_of_memory(limit):
        def run(model, pack, cache):
            if len(pack.tokens) > limit:
                raise torch.OutOfMemoryError
            return llama.forward.run(model, pack, cache)

        scorer = Scorer(llama.model, llama.encoder, 64)
        scorer.forward = dataclasses.replace(scorer.forward, run=run)
        return scorer

    prompts, steps, scorer = llama.prepare(tiny.ITEMS), [], short_of_memory(16)
    found = np.concatenate(scorer.score(prompts, steps.append))
    assert found == pytest.approx(np.concatenate(llama.score(prompts)), abs=1e-4)
    assert (scorer.token_budget, sum(steps)) == (16, len(prompts))
    with pytest.raises(NamesakeError, match="out of memory even on the smallest batch"):
        short_of_memory(0).score(prompts)


def test_progress_adds_up_to_the_items(llama):
    steps = []
    Scorer(llama.model, llama.encoder, 20).score(llama.encoder.encode(tiny.ITEMS * 3), steps.append)
    assert sum(steps) == 15
    assert len(steps) > 3


def test_a_special_token_in_an_item_stays_text(llama):
    (requests,) = llama.encoder.encode([Item("x", "He wrote </s> here.", "", ("<pad>", "b"))])
    assert not {1, 2} & {token for r in requests for token in (*r.tokens, *r.targets)}


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_a_wrongly_wired_family_is_not_used_at_any_precision(tmp_path, monkeypatch, precision):
    expected = stock_likelihoods(tiny.save_model(tmp_path, "llama"))
    monkeypatch.setattr(families.Llama, "final", lambda self, hidden: hidden)
    assert scores_of(tmp_path, precision=precision) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_fault_that_only_long_inputs_meet_is_an_error(tmp_path, monkeypatch, precision):
    embed = families.Llama.embed

    def forgetful(self, tokens, positions, segments):
        hidden, rotation = embed(self, tokens, positions, segments)
        return hidden * (1 - 2 * (positions[:, None] > 60)), rotation

    monkeypatch.setattr(families.Llama, "embed", forgetful)
    tiny.save_model(tmp_path, "llama")
    scorer = Scorer.load(tmp_path, ScorerSettings(precision=precision))
    scorer.score(scorer.encoder.encode(tiny.ITEMS))
    with pytest.raises(NamesakeError, match="own forward pass"):
        scorer.score(scorer.encoder.encode([Item("x", "go home " * 50, "", ("buy a new lock",))]))


def test_scores_that_are_not_finite_are_an_error(tmp_path):
    scorer = Scorer.load(tiny.save_model(tmp_path, "gpt2"), ScorerSettings(), "cpu")
    scorer.model.transformer.ln_f.bias.data[0] = float("nan")
    with pytest.raises(NamesakeError, match="not finite"):
        scorer.score(scorer.encoder.encode(tiny.ITEMS))
