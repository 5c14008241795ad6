"""Written replies, against the stock model's forward pass on one whole text for each token."""

import logging
import random
from functools import cache

import pytest
import tiny
import torch
import transformers
from architectures import FAST, SLOW
from scipy import stats

from namesake.errors import NamesakeError
from namesake.models.local.loading import load_model
from namesake.models.local.passes import reply_cache, stepping
from namesake.models.local.passes.drafts import likeliest, sampled
from namesake.models.local.writer import Writer
from namesake.models.protocol import Reply, Use
from namesake.seeding import derive_seed
from namesake.settings import ScorerSettings

OPTIONS = {"gpt2": {}, "llama": {}, "qwen2": {}, "qwen3": {}} | FAST | SLOW
QUICK = ("gpt2", "llama", "gemma2")
ENDS = list(range(2, 300, 14))  # so many that replies end at all lengths


def families(names):
    return [each if each in QUICK else pytest.param(each, marks=pytest.mark.long) for each in names]


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda name: tiny.save_model(tmp_path_factory.mktemp(name), name, **OPTIONS[name]))


@pytest.fixture(autouse=True)
def short_strides(monkeypatch):
    """Make short replies outgrow their room, and small budgets hold several rows."""
    monkeypatch.setattr(stepping, "_STRIDE", 3)
    monkeypatch.setattr(stepping, "_BUDGET_A_ROW", 1)


def open_writer(folder, new_tokens=12, temperature=0, ends=ENDS, **settings):
    settings = ScorerSettings(**settings)
    model, encoder = load_model(folder, dtype=settings.dtype)
    model.generation_config.eos_token_id = ends
    use = Use("generate", True, new_tokens, temperature=temperature)
    return Writer(model, encoder, use, settings)


def random_prompts(seed, count=12):
    """Return prompts that share starts at several depths. Some repeat, or begin another."""
    rng = random.Random(seed)

    def words(most):
        return tuple(rng.choices(range(3, 300), k=rng.randint(0, most)))

    system = words(12)
    cases = [system + words(6) for _ in range(3)]
    return [rng.choice(cases) + words(4) or (7,) for _ in range(count)]


@torch.no_grad()
def slow_replies(writer, prompts):
    """Write with no cache, no batch and no `generate`."""
    use, replies = writer.use, []
    for prompt in prompts:
        seeds, written = {prompt: derive_seed(use.seed, "sampling", 0, *prompt)}, []
        choose = sampled(use.temperature, seeds) if use.temperature else likeliest
        limit = use.new_tokens or writer.encoder.max_length - len(prompt)
        while len(written) < limit:
            text = torch.tensor([[*prompt, *written]])
            logits = writer.model(text, use_cache=False).logits[:, -1]
            if (token := int(choose([prompt], logits))) in writer.ends:
                break
            written.append(token)
        text = writer.encoder.tokenizer.decode(written, skip_special_tokens=True)
        replies.append(Reply(text, len(written) == limit))
    return replies


def passes_of(writer, prompts):
    """Return the number of tokens in each pass through the model."""
    writer.score(prompts)  # which gets the check out of the way
    sizes = []
    with writer.model.get_input_embeddings().register_forward_hook(
        lambda _, inputs, __: sizes.append(inputs[0].numel())
    ):
        writer.score(prompts)
    return sizes


@pytest.mark.parametrize("temperature", [0, 0.8])
@pytest.mark.parametrize("family", families(OPTIONS))
def test_every_family_writes_its_own_replies(folder_of, family, temperature):
    writer, prompts = open_writer(folder_of(family), 8, temperature), random_prompts(1)
    if family == "phi3":  # its `generate` keeps the first position encoding for a whole reply
        prompts = [prompt[-16:] for prompt in prompts] + [tuple(range(3, 30)), tuple(range(3, 33))]
    assert writer.score(prompts) == slow_replies(writer, prompts)
    assert writer.forward.shares_prefixes == (family not in SLOW)
    assert (writer.traits.fallback_reason is None) == (family not in SLOW)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 6))]
)
@pytest.mark.parametrize("family", QUICK)
def test_no_budget_order_or_company_changes_a_reply(folder_of, family, seed):
    rng = random.Random(seed)
    writer = open_writer(folder_of(family), rng.choice([1, 5, 20]), temperature=seed % 2)
    prompts = random_prompts(seed)
    expected = dict(zip(prompts, slow_replies(writer, prompts), strict=True))
    for writer.token_budget in (1, 6, 16, 2048):
        some = rng.sample(prompts, rng.randint(6, len(prompts)))
        assert writer.score(some) == [expected[prompt] for prompt in some]
    assert writer.traits.fallback_reason is None


def test_a_reply_without_a_limit_stops_at_the_last_position(tmp_path):
    tiny.save_model(tmp_path, "gpt2", max_position_embeddings=32)
    writer, prompts = open_writer(tmp_path, 0, ends=[]), random_prompts(2)
    replies = writer.score(prompts)
    assert replies == slow_replies(writer, prompts)
    assert any(reply.cut_off for reply in replies)
    assert writer.traits.fallback_reason is None


def test_a_prefix_is_computed_once_and_a_finished_row_no_more(folder_of):
    writer = open_writer(folder_of("llama"), 20)
    prompts = [(*range(3, 43), name, 50) for name in range(100, 112)]
    first, *steps = passes_of(writer, prompts)
    assert first == 40 + 2 * len(prompts)
    lengths = [len(draft.written) for draft in writer._write(prompts, int)]
    assert len(set(lengths)) > 3
    assert steps == [sum(length > step for length in lengths) for step in range(1, max(lengths))]


def test_later_batches_reuse_the_prefix(folder_of):
    writer = open_writer(folder_of("llama"), 1, token_budget=4)
    prompts = [(*range(3, 43), name, 50) for name in range(100, 112)]
    assert sum(passes_of(writer, prompts)) == 40 + 2 * len(prompts)


def test_the_cache_stays_within_the_budget(folder_of, monkeypatch):
    attend, held = reply_cache.ReplyCache.attend, []

    def watched(self, *arguments):
        rows, _, width, _ = self._branches[0][0].shape
        held.append((rows, width))
        return attend(self, *arguments)

    writer = open_writer(folder_of("llama"), 30, ends=[], token_budget=16)
    monkeypatch.setattr(reply_cache.ReplyCache, "attend", watched)
    prompts, done = [(*range(3, 83), name) for name in range(100, 106)], []
    assert writer.score(prompts, done.append) == slow_replies(writer, prompts)
    assert max(rows for rows, _ in held) > 4
    assert max(rows * width for rows, width in held) <= 4 * 16
    assert sum(done) == len(prompts)


def test_running_out_of_memory_changes_no_sampled_reply(folder_of, monkeypatch):
    writer, prompts = open_writer(folder_of("llama"), temperature=1), random_prompts(3)
    widen = reply_cache.ReplyCache.widen

    def fail_once(*_):
        monkeypatch.setattr(reply_cache.ReplyCache, "widen", widen)
        raise torch.OutOfMemoryError

    monkeypatch.setattr(reply_cache.ReplyCache, "widen", fail_once)
    assert writer.score(prompts) == slow_replies(writer, prompts)
    assert writer.token_budget == 1024


def test_a_wrongly_wired_step_is_found_when_the_model_loads(folder_of, monkeypatch, caplog):
    monkeypatch.setattr(reply_cache, "attention_weights", lambda logits, *_: logits.softmax(-1))
    with caplog.at_level(logging.WARNING):
        writer, prompts = open_writer(folder_of("llama")), random_prompts(4)
    assert "the fast path moves its scores" in writer.traits.fallback_reason
    assert writer.traits.fallback_reason in caplog.text
    assert writer.score(prompts) == slow_replies(writer, prompts)


def test_a_fault_in_long_texts_alone_has_them_written_again(folder_of, monkeypatch, caplog):
    writer, weights = open_writer(folder_of("llama"), ends=[]), reply_cache.attention_weights

    def forgetful(logits, allowed, weighting):
        places = torch.arange(allowed.shape[-1])
        return weights(logits, allowed & (places >= len(places) - 40), weighting)

    monkeypatch.setattr(reply_cache, "attention_weights", forgetful)
    for prompts, is_fast in ((random_prompts(5), True), ([tuple(range(3, 103))], False)):
        assert writer.score(prompts) == slow_replies(writer, prompts)
        assert writer.forward.shares_prefixes == is_fast
    assert "at 112 tokens" in caplog.text


@pytest.mark.long
@pytest.mark.parametrize(
    ("family", "options"),
    [("rwkv", {"attention_hidden_size": 32}), ("bart", {"decoder_layers": 2})],
)
def test_a_model_that_padding_would_move_gets_none(tmp_path, family, options):
    """RWKV reads padding as text, and BART's decoder counts it among the positions."""
    tiny.save_model(tmp_path, family, **options)
    writer, prompts = open_writer(tmp_path), random_prompts(6, count=6)
    assert "padding moves" in writer.traits.fallback_reason
    assert writer.score(prompts) == slow_replies(writer, prompts)


@pytest.mark.long
def test_llama_4_writes_long_texts_by_itself(tmp_path):
    options = FAST["llama4_text"] | {"floor_scale": 30, "attn_scale": 5.0, "no_rope_layers": [0, 0]}
    writer = open_writer(tiny.save_model(tmp_path, "llama4_text", **options), 8)
    prompts = [*random_prompts(7), tuple(range(3, 29)), tuple(range(3, 60))]
    assert writer.score(prompts) == slow_replies(writer, prompts)
    assert writer.forward.shares_prefixes


@pytest.mark.long
@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_an_adapter_that_is_not_merged_takes_part(folder_of, family):
    from peft import LoraConfig

    bare, prompts = open_writer(folder_of(family)), random_prompts(8)
    before = bare.score(prompts)
    torch.manual_seed(0)
    bare.model.add_adapter(LoraConfig(init_lora_weights=False, fan_in_fan_out=family == "gpt2"))
    writer = Writer(bare.model, bare.encoder, bare.use, ScorerSettings())
    assert before != writer.score(prompts) == slow_replies(writer, prompts)
    assert writer.forward.shares_prefixes


@pytest.mark.long
@pytest.mark.parametrize("precision", ["mixed", "bfloat16", "float16"])
@pytest.mark.parametrize("family", QUICK)
def test_a_reduced_precision_keeps_the_fast_path(folder_of, mixing, family, precision):
    writer, prompts = open_writer(folder_of(family), 4, precision=precision), random_prompts(9)
    rough, refined = writer.score(prompts), writer.refine(prompts)
    assert writer.forward.shares_prefixes
    writer.model.float()
    assert refined == slow_replies(writer, prompts)
    assert sum(one == two for one, two in zip(rough, refined, strict=True)) > len(prompts) / 2


def test_a_models_own_sampling_and_penalties_are_ignored(tmp_path):
    tiny.save_model(tmp_path, "llama")
    own = transformers.GenerationConfig(do_sample=True, repetition_penalty=5.0, min_new_tokens=9)
    own.save_pretrained(tmp_path)
    writer, prompts = open_writer(tmp_path), random_prompts(10)
    assert writer.score(prompts) == slow_replies(writer, prompts)
    assert writer.forward.shares_prefixes


def test_a_forced_first_token_is_left_to_transformers(tmp_path):
    tiny.save_model(tmp_path, "llama")
    transformers.GenerationConfig(forced_bos_token_id=99).save_pretrained(tmp_path)
    writer = open_writer(tmp_path, 1)
    assert writer.score([(7,)]) == [Reply(writer.encoder.tokenizer.decode([99]), True)]


@pytest.mark.parametrize("temperature", [0, 1])
def test_logits_that_are_not_finite_are_an_error(folder_of, temperature):
    writer = open_writer(folder_of("llama"), temperature=temperature)
    writer.model.get_input_embeddings().weight.data[9] = torch.nan
    with pytest.raises(NamesakeError, match="not finite"):
        writer.score([(7, 8), (7, 9)])


def draws(logits, temperature, count):
    rows = range(count)
    choose = sampled(temperature, dict(zip(rows, rows, strict=True)))
    return choose(rows, logits.expand(count, -1))


@pytest.mark.parametrize("temperature", [0.5, 2])
def test_tokens_are_drawn_at_their_chances_in_every_block(temperature):
    logits, possible = torch.full((900,), -torch.inf), [0, 7, 255, 256, 800, 801, 899]
    logits[possible] = torch.linspace(0, 1.5, len(possible))
    counts = draws(logits, temperature, 4000).bincount()[possible]
    chances = (logits[possible].double() / temperature).softmax(0)
    assert counts.sum() == 4000
    assert stats.chisquare(counts, 4000 * chances).pvalue > 0.001


def test_rounding_changes_no_draw_among_many_rare_tokens():
    torch.manual_seed(0)
    logits = torch.randn(30_000)
    rounded = logits + 1e-4 * torch.linspace(0, 1, len(logits))
    assert draws(logits, 1, 100).equal(draws(rounded, 1, 100))
