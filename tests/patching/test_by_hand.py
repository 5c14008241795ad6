"""Effects against forward hooks on token lists, which share no code or layout with the engine."""

from contextlib import ExitStack
from functools import cache

import pytest
import tiny
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from namesake.patching.engine import Engine
from namesake.patching.loading import load_for_mediation
from namesake.patching.mediators import Mediator
from namesake.patching.pairs.encode import PairEncoder
from namesake.patching.pairs.texts import TextPair

pytestmark = pytest.mark.long

# The layers, what reads a layer's heads, and whether positions are rotary.
MODELS = {
    "gpt2": ("transformer.h", "attn.c_proj", False),
    "llama": ("model.layers", "self_attn.o_proj", True),
    "qwen3": ("model.layers", "self_attn.o_proj", True),
    "opt": ("model.decoder.layers", "self_attn.out_proj", False),
    "gpt_neox": ("gpt_neox.layers", "attention.dense", True),
    "roberta": ("roberta.encoder.layer", "attention.output.dense", False),
}
WORDS = tiny.tokenizer("gpt2")
# No two start or end alike, and each is one token or more.
NAMES = [" Mary", " James", " Robin", " her friend", " them a sofa", " new lock keys help"]


class Stock:
    def __init__(self, folder, family):
        self.masked = family == "roberta"
        head = "MaskedLM" if self.masked else "CausalLM"
        sizes = {"ffn_dim": 48, "word_embed_proj_dim": 32} if family == "opt" else {}
        tiny.save_model(folder, family, head, num_hidden_layers=3, **sizes)
        self.model = getattr(transformers, f"AutoModelFor{head}").from_pretrained(folder)
        layers, self.mixer, self.rotary = MODELS[family]
        self.layers = self.model.get_submodule(layers)
        self.words = tiny.tokenizer(family)
        self.words.add_special_tokens({"mask_token": tiny.MASK})
        own, _ = load_for_mediation(folder)
        self.engine, self.encoder = Engine(own), PairEncoder(own, self.words)

    @torch.no_grad()
    def run(self, ids, edits=(), positions=None):
        """log y, and what passed each place."""
        seen, edits = {}, dict(edits)

        def visit(place):
            def hook(value):
                seen[place] = value[0]
                return edits.get(place, lambda same: same)(value[0])[None]

            return hook

        with ExitStack() as hooks:
            first = visit(("input", 0))
            hooks.enter_context(
                self.layers[0].register_forward_pre_hook(lambda _, a: (first(a[0]), *a[1:]))
            )
            for n, layer in enumerate(self.layers):
                out, heads = visit(("output", n)), visit(("head_output", n))
                hooks.enter_context(layer.register_forward_hook(lambda _, __, y, f=out: f(y)))
                mixer = layer.get_submodule(self.mixer)
                hooks.enter_context(mixer.register_forward_pre_hook(lambda _, a, f=heads: f(a[0])))
            inputs = torch.tensor([ids])
            named = {"attention_mask": torch.ones_like(inputs)}
            if positions is not None:
                named["position_ids"] = torch.tensor([positions]) + 2 * self.masked
            logits = self.model(inputs, **named).logits[0, -2 if self.masked else -1]
        her, the = WORDS(" her the")["input_ids"]
        return (logits[her] - logits[the]).item(), seen


@pytest.fixture(scope="module")
def stock_of(tmp_path_factory):
    return cache(lambda family: Stock(tmp_path_factory.mktemp(family), family))


@pytest.mark.parametrize("family", MODELS)
@settings(max_examples=12)
@given(
    names=st.permutations(NAMES).map(lambda names: names[:2]),
    layer=st.integers(0, 2),
    head=st.integers(0, 3),
    into=st.integers(0, 1),
)
def test_effects_equal_forward_hooks(stock_of, family, names, layer, head, into):
    stock = stock_of(family)
    start, end = "Robin lost her keys and", " asked for help" + " [MASK]" * stock.masked
    prompts = [start + name + end for name in names]
    ids = [stock.words(prompt.replace("[MASK]", "<mask>"))["input_ids"] for prompt in prompts]
    own, other = ids[into], ids[1 - into]
    before = len(WORDS(start)["input_ids"]) + stock.masked
    after = len(own) - before - len(WORDS(names[into])["input_ids"])
    (y_own, own_states), (y_other, donor) = stock.run(own), stock.run(other)
    output, heads = ("output", layer), ("head_output", layer)

    def last(value):
        return torch.cat([value[:-1], donor[output][-1:]])

    def one_head(value):
        """Names are lined up by their last tokens."""
        value, width = value.clone(), slice(8 * head, 8 * head + 8)
        shared = min(len(own), len(other)) - before
        value[:before, width] = donor[heads][:before, width]
        value[-shared:, width] = donor[heads][-shared:, width]
        return value

    def name_at(place):
        """The donor's name ends where the receiver's did, and no other token moves."""
        mine = own_states[place]
        mixed = torch.cat([mine[:before], donor[place][before:-after], mine[-after:]])
        return stock.run(
            other, {place: lambda _: mixed}, kept(own, other) if stock.rotary else None
        )

    def kept(places_of, tokens_of):
        shift = len(places_of) - len(tokens_of)
        return [*range(before), *range(before + shift, len(places_of))]

    expected = {
        Mediator("output", layer, at="last"): stock.run(own, {output: last})[0],
        Mediator("head_output", layer, head): stock.run(own, {heads: one_head})[0],
        Mediator("output", layer, at="change"): name_at(output)[0],
        Mediator("input", at="change"): name_at(("input", 0))[0],
        Mediator("position"): stock.run(own, positions=kept(other, own))[0],
        Mediator("output", layer): y_other,
    }
    (trace,) = stock.engine.traces([stock.encoder.encode(TextPair("a", *prompts, "her", "the"))])
    assert trace.log_y[[into, 1 - into]] == pytest.approx([y_own, y_other], abs=1e-4)
    found = stock.engine.patched(trace, [[each] for each in expected], into)
    assert dict(zip(expected, found, strict=True)) == pytest.approx(expected, abs=1e-4)
    if stock.rotary:  # a name's content and its length together are the whole change
        both = [Mediator("input", at="change"), Mediator("position")]
        assert stock.engine.patched(trace, [both], into) == pytest.approx(y_other, abs=1e-4)
