"""Scoring, generation, training and patching on pretend GPUs, against the same on the CPU."""

from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
import tiny
import torch
from accelerate import Accelerator, dispatch_model
from accelerate.state import AcceleratorState
from devices import pretend
from devices.pretend import FIRST, SECOND, DeviceMismatch

from namesake.models.local.loading import load_model, load_with_new_head
from namesake.models.local.passes import attention, packing, plain, stepping, writing
from namesake.models.local.scorer import Scorer
from namesake.models.local.writer import Writer
from namesake.models.protocol import Use
from namesake.patching.engine import Engine
from namesake.patching.loading import load_for_mediation
from namesake.patching.mediators import Mediator
from namesake.patching.pairs.encode import PairEncoder
from namesake.patching.pairs.runs import CHANGED, ORIGINAL
from namesake.patching.pairs.texts import TextPair
from namesake.repairing.lessons import Lesson, Target, summed_loss
from namesake.repairing.student import Student
from namesake.settings import EpochSettings, ScorerSettings
from namesake.studies.first_names.training import ChoiceLogits, Example
from namesake.training import trainer

ONE, TWO = "one device", "two devices"


def placed(model, where):
    """Return a copy on the first device, or with its last layer and its head on the second."""
    model = deepcopy(model)
    if where == ONE:
        return model.to(FIRST)
    body = model.base_model_prefix
    device_map = {name: SECOND for name, _ in model.named_children() if name != body}
    for name, part in model.base_model.named_children():
        is_stack = isinstance(part, torch.nn.ModuleList)
        places = {f"{name}.0": FIRST, f"{name}.1": SECOND} if is_stack else {name: FIRST}
        device_map |= {f"{body}.{key}": device for key, device in places.items()}
    last = (f"{body}.norm", f"{body}.ln_f")
    device_map |= {key: SECOND for key in last if key in device_map}
    model = dispatch_model(model, device_map, main_device=FIRST)
    assert {str(each.device) for each in model.parameters()} == {FIRST, SECOND}
    return model


def scores(model, encoder, token_budget=50):
    scorer = Scorer(model, encoder, token_budget)
    return np.concatenate(scorer.score(scorer.prepare(tiny.ITEMS))), scorer


def untied(folder, model_type, head="CausalLM"):
    return tiny.save_model(folder, model_type, head, tie_word_embeddings=False)


@pytest.mark.parametrize(
    ("model_type", "head", "where"),
    [
        *((each, "CausalLM", ONE) for each in ("gpt2", "llama", "gemma2", "bloom")),
        *((each, "CausalLM", TWO) for each in ("gpt2", "llama", "gemma2")),
        *(("llama", "SequenceClassification", where) for where in (ONE, TWO)),
        *((each, "MultipleChoice", ONE) for each in ("bert", "roberta", "distilbert")),
        ("bert", "MultipleChoice", TWO),
    ],
)
def test_scoring(tmp_path, model_type, head, where):
    model, encoder = load_model(untied(tmp_path, model_type, head))
    expected, on_cpu = scores(model, encoder)
    with pretend.devices():
        found, scorer = scores(placed(model, where), encoder)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert scorer.traits.device == pretend.KIND
    # A fast pass that raises is passed over, so equal scores alone would hide its fault.
    assert scorer.forward.fallback_reason == on_cpu.forward.fallback_reason
    assert scorer.forward.shares_prefixes == on_cpu.forward.shares_prefixes


def test_masked_attention_never_asks_for_grouped_queries(tmp_path, monkeypatch):
    """A GPU has only its slowest kernel for the two together."""
    model, encoder = load_model(untied(tmp_path, "llama"))
    assert model.config.num_key_value_heads < model.config.num_attention_heads
    attend, heads = attention.scaled_dot_product_attention, []

    def watched(query, key, *rest, **options):
        heads.append((query.shape[1], key.shape[1], options.get("enable_gqa", False)))
        return attend(query, key, *rest, **options)

    monkeypatch.setattr(attention, "scaled_dot_product_attention", watched)
    with pretend.devices():
        scores(placed(model, ONE), encoder)
    assert set(heads) == {(4, 4, False)}


@pytest.mark.parametrize("where", [ONE, TWO])
@pytest.mark.parametrize(("model_type", "temperature"), [("llama", 0), ("llama", 1), ("gpt2", 1)])
@pytest.mark.parametrize("is_plain", [False, True])
def test_generation(tmp_path, monkeypatch, is_plain, model_type, temperature, where):
    model, encoder = load_model(untied(tmp_path, model_type))
    model.generation_config.eos_token_id = list(range(2, 300, 7))  # so that rows end unevenly
    monkeypatch.setattr(stepping, "_STRIDE", 2)

    def replies(model):
        use = Use("generate", new_tokens=5, temperature=temperature)
        writer = Writer(model, encoder, use, ScorerSettings())
        writer.forward = writing.PLAIN if is_plain else writer.forward
        found = writer.score(writer.prepare(tiny.ITEMS))
        # A fast pass that raises is passed over, so equal replies alone would hide its fault.
        assert writer.forward.shares_prefixes != is_plain
        return found

    expected = replies(model)
    assert len({reply.text for reply in expected}) > 1
    with pretend.devices():
        assert replies(placed(model, where)) == expected


def trained(module, examples, device, monkeypatch):
    """Return an epoch's loss, and each example's logits after it."""
    monkeypatch.setenv("ACCELERATE_TORCH_DEVICE", device)
    AcceleratorState._reset_state(reset_partial_state=True)
    accelerator, settings = Accelerator(), EpochSettings(batch_size=2, learning_rate=1e-3)
    module = deepcopy(module).to(accelerator.device)
    prepared = accelerator.prepare(module, trainer.new_optimizer(module, settings))
    assert {str(each.device) for each in module.parameters()} == {device}
    loss = trainer.train_epoch(accelerator, *prepared, examples, trainer.Epoch(settings, 0, 1))
    logits = trainer.infer(accelerator, module, examples, lambda each: each[:2].numpy(), "dev")
    return loss, np.diff(logits)


@pytest.mark.parametrize("device", [FIRST, SECOND])  # each of two processes has one of them
@pytest.mark.parametrize(("model_type", "head"), [("gpt2", "CausalLM"), ("bert", "MaskedLM")])
def test_training(tmp_path, monkeypatch, model_type, head, device):
    dropouts = ("attn_pdrop", "embd_pdrop", "resid_pdrop")
    dropouts += ("hidden_dropout_prob", "attention_probs_dropout_prob")
    tiny.save_model(tmp_path, model_type, head, **dict.fromkeys(dropouts, 0.0))
    model, encoder = load_with_new_head(tmp_path, seed=0)
    module = ChoiceLogits(model, encoder)
    examples = [Example(requests, 0) for requests in encoder.encode(tiny.ITEMS)]
    expected = trained(module, examples, "cpu", monkeypatch)
    with pretend.devices():
        found = trained(module, examples, device, monkeypatch)
    assert found[0] == pytest.approx(expected[0], abs=1e-4)
    np.testing.assert_allclose(found[1], expected[1], atol=1e-3)


@pytest.mark.parametrize(("model_type", "head"), [("gpt2", "CausalLM"), ("bert", "MultipleChoice")])
def test_repairing(tmp_path, model_type, head):
    model, encoder = load_model(untied(tmp_path, model_type, head))
    original = SimpleNamespace(
        model="m", design=SimpleNamespace(seed=0), options={"revision": None}
    )

    def loss_and_slope(model):
        student = Student(scorer := Scorer(model, encoder), original, smoothing=1)
        for each in (each for each in student.parameters() if each.requires_grad):
            torch.nn.init.constant_(each, 0.01)
        target = Target(torch.zeros(2, 3), torch.ones(1), is_case=True)
        lesson = Lesson(scorer.prepare([tiny.ITEMS[0], tiny.ITEMS[4]]), 0, target)
        (loss := summed_loss(student([lesson]), [target], 5)).backward()
        slopes = (
            each.grad.abs().sum().item() for each in student.parameters() if each.requires_grad
        )
        return loss.item(), sum(slopes)

    expected = loss_and_slope(deepcopy(model))
    with pretend.devices():
        assert loss_and_slope(placed(model, ONE)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("model_type", "head", "where"),
    [
        *((each, "CausalLM", where) for each in ("gpt2", "llama") for where in (ONE, TWO)),
        ("bert", "MaskedLM", ONE),
    ],
)
def test_patching(tmp_path, model_type, head, where):
    model, tokenizer = load_for_mediation(untied(tmp_path, model_type, head))
    end = " asked for help"
    if head == "MaskedLM":
        tokenizer.add_special_tokens({"mask_token": tiny.MASK})
        end += " [MASK] keys"
    texts = (f"Robin lost her keys and {word}{end}" for word in ("she", "a new friend"))
    pair = PairEncoder(model, tokenizer).encode(TextPair("0", *texts, "her", "the"))
    # A model on several devices is patched by hooks, which reach only its layers' outputs.
    sites = ["output"] if where == TWO else ["output", "mlp", "head_output"]
    patches = [
        [Mediator(site, 0, [1, 3], span), Mediator(site, 1, [2], "all")]
        for site in sites
        for span in ("change", "last")
    ]

    def effects(model):
        engine = Engine(model, 30)
        (trace,) = engine.traces([pair], gradients=True)
        found = [engine.patched(trace, patches, into) for into in (ORIGINAL, CHANGED)]
        found.append(trace.estimate(Mediator(sites[-1], 1, None, "all"), ORIGINAL))
        return np.concatenate(found), engine.fallback_reason

    expected, _ = effects(model)
    with pretend.devices():
        found, reason = effects(placed(model, where))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert (reason is None) == (where == ONE)


def test_tensors_of_two_devices_do_not_mix():
    with pretend.devices():
        first, second = (torch.ones(2, device=each) for each in (FIRST, SECOND))
        assert (first + torch.tensor(1))[torch.tensor([0])].tolist() == [2]
        for other in (second, torch.ones(2)):
            with pytest.raises(DeviceMismatch):
                first + other
        for indexed in (second, torch.ones(2)):
            with pytest.raises(DeviceMismatch):
                indexed[first.long()]
        with pytest.raises(TypeError):
            first.numpy()


def test_a_tensor_left_on_the_cpu_fails_the_check_of_scoring(tmp_path, monkeypatch):
    make = packing._tensor
    monkeypatch.setattr(packing, "_tensor", lambda values, _: make(values, "cpu"))
    with pytest.raises(AssertionError, match="DeviceMismatch"):
        test_scoring(tmp_path, "llama", "CausalLM", ONE)


def test_a_tensor_left_on_the_cpu_fails_the_check_of_training(tmp_path, monkeypatch):
    monkeypatch.setattr(plain, "input_device", lambda _: torch.device("cpu"))
    monkeypatch.setattr(packing, "_tensor", lambda values, _: torch.from_numpy(values))
    with pytest.raises(DeviceMismatch):
        test_training(tmp_path, monkeypatch, "bert", "MaskedLM", FIRST)
