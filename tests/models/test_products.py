"""Other products and precisions against torch's own, whichever this processor would choose."""

import numpy as np
import pytest
import tiny
import torch
from stock import scores_of

from namesake.models.local.passes import products
from namesake.models.local.scorer import Scorer
from namesake.settings import ScorerSettings

pytestmark = pytest.mark.long

FAMILIES = [("gpt2", "CausalLM"), ("llama", "CausalLM"), ("gpt_neox", "CausalLM")]
FAMILIES += [("bert", "MultipleChoice")]
needs_onednn = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


@pytest.fixture
def onednn_calls(monkeypatch):
    calls, linear = [], products.onednn_linear
    monkeypatch.setattr(products, "prefers_onednn", lambda: True)
    monkeypatch.setattr(products, "_LEAST_WORK", 0)
    monkeypatch.setattr(products, "onednn_linear", lambda *a: calls.append(1) or linear(*a))
    return calls


@needs_onednn
@pytest.mark.parametrize(("model_type", "head"), FAMILIES)
def test_onednn_gives_the_same_scores(tmp_path, request, model_type, head):
    expected = scores_of(tiny.save_model(tmp_path, model_type, head), device="cpu")
    calls = request.getfixturevalue("onednn_calls")
    assert scores_of(tmp_path, device="cpu") == pytest.approx(expected, abs=1e-4)
    assert calls


@needs_onednn
@pytest.mark.parametrize("has_bias", [True, False])
def test_onednn_gives_the_same_gradients(onednn_calls, has_bias):
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(7, 5, has_bias), torch.randn(2, 3, 7, requires_grad=True)
    inputs = [x, *layer.parameters()]
    expected = torch.autograd.grad(layer(x).sin().sum(), inputs)
    with products.fast_products(layer):
        output = layer(x)
    torch.testing.assert_close(torch.autograd.grad(output.sin().sum(), inputs), expected)
    assert len(onednn_calls) == 3


@needs_onednn
@pytest.mark.parametrize(("columns", "step", "calls"), [(12, 1, 1), (4, 1, 0), (12, 2, 0)])
def test_onednn_gets_only_tensors_without_gaps(columns, step, calls):
    torch.manual_seed(0)
    x, weight = torch.randn(3, 7), torch.randn(7, 12)[:, :columns].T
    bias = torch.randn(columns * step)[::step]
    with torch.profiler.profile() as profile:
        found = products.onednn_linear(x, weight, bias)
    torch.testing.assert_close(found, x @ weight.T + bias)
    assert sum("_linear_pointwise" in event.name for event in profile.events()) == calls


@pytest.mark.parametrize(
    ("name", "width", "expected"),
    [("AMD EPYC", "AVX512", True), ("AMD EPYC", "AVX2", False), ("Intel Xeon", "AVX512", False)],
)
@needs_onednn
def test_the_product_follows_the_kind_of_processor(monkeypatch, name, width, expected):
    monkeypatch.setattr(products, "processor", lambda: name)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: width)
    assert products.prefers_onednn.__wrapped__() == expected


@pytest.mark.parametrize(("model_type", "head"), FAMILIES)
def test_mixed_precision_is_close_and_refines_to_float32(tmp_path, mixing, model_type, head):
    exact = scores_of(tiny.save_model(tmp_path, model_type, head), device="cpu")
    scorer = Scorer.load(tmp_path, ScorerSettings(precision="mixed"), "cpu")
    prompts = scorer.prepare(tiny.ITEMS)
    assert 1e-4 < np.abs(np.concatenate(scorer.score(prompts)) - exact).max() < 0.3
    assert np.concatenate(scorer.refine(prompts)) == pytest.approx(exact, abs=1e-5)
    assert scorer.traits.precision == "mixed"


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
@pytest.mark.parametrize(("model_type", "head"), FAMILIES)
def test_half_precision_weights_refine_as_a_float32_copy(tmp_path, model_type, head, precision):
    tiny.save_model(tmp_path, model_type, head)
    scorer = Scorer.load(tmp_path, ScorerSettings(precision=precision), "cpu")
    prompts = scorer.prepare(tiny.ITEMS)
    refined = np.concatenate(scorer.refine(prompts))
    assert {weight.dtype for weight in scorer.model.parameters()} == {getattr(torch, precision)}
    widened = Scorer(scorer.model.float(), scorer.encoder)
    assert refined == pytest.approx(np.concatenate(widened.score(prompts)), abs=1e-4)


def test_mixed_precision_says_so_where_it_would_gain_nothing(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(products, "has_bfloat16", lambda device: False)
    scorer = Scorer.load(tiny.save_model(tmp_path, "gpt2"), ScorerSettings(precision="mixed"))
    assert scorer.traits.precision == "float32"
    assert "would gain nothing" in caplog.text
