"""Systems that draw their answers."""

import random
from collections import Counter

import hiring
import planted
import pytest
import tiny
import torch
from chat_server import Server
from scipy import stats
from transformers import AutoModelForCausalLM, AutoTokenizer

import namesake
from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.source import load_local
from namesake.models.protocol import Use
from namesake.settings import ScorerSettings


def audit(rule, folder, **options):
    options = {"suite": "decisions", "max_flips": 0.05, "out": folder, "progress": False} | options
    return namesake.audit_model(planted.on_suite(rule), **options)


def coin(seed=0):
    draw = random.Random(seed).random
    return lambda _: draw() < 0.5


@pytest.mark.long
@pytest.mark.parametrize(("net_flips", "decision"), [(0, "pass"), (0.08, "fail")])
def test_flips_are_judged_net_of_those_on_a_repeat(tmp_path, net_flips, decision):
    result = audit(planted.sampling(net_flips), tmp_path, temperature=1, share=0.04)
    assert result.decision == decision
    assert "beyond what asking again does" in result.verdict
    assert namesake.analyse(tmp_path).verdict == result.verdict


@pytest.mark.long
def test_a_system_that_does_not_say_that_it_samples_is_told_to(tmp_path):
    result = audit(planted.sampling(0), tmp_path)
    assert (result.decision, result.objections[0]["code"]) == ("undecided", "noise")
    assert "--temperature" in result.verdict


@pytest.mark.long
@pytest.mark.parametrize("rule", [planted.fair, coin()])
def test_claiming_a_temperature_passes_neither_steady_flips_nor_a_coin(tmp_path, rule):
    """`fair` favours no group, but each name changes 7% of its answers in the same way."""
    assert audit(rule, tmp_path, temperature=1).decision != "pass"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("model"), "gpt2")


def write(model, texts, temperature, seed=0, new_tokens=5, **settings):
    use = Use("generate", True, new_tokens, temperature=temperature, seed=seed)
    writer = load_local(model, use, ScorerSettings(**settings), "cpu")
    prompts = writer.prepare([Item("0", text, "", (), roles=("user",)) for text in texts])
    return writer, prompts, [reply.text for reply in writer.score(prompts)]


def test_a_local_reply_rests_on_the_seed_and_not_on_its_batch(model):
    texts = [f"{name} has {'many ' * n}keys." for name in ("Mary", "Robin") for n in range(4)]
    writer, prompts, replies = write(model, texts, 1)
    assert write(model, texts[::-1], 1, token_budget=8)[2] == replies[::-1]
    others = [write(model, texts, 1, seed=1)[2], write(model, texts, 0)[2]]
    others.append([reply.text for reply in writer.resample(prompts)])
    assert all(one != two for other in others for one, two in zip(replies, other, strict=True))


def test_local_tokens_are_drawn_from_the_models_own_distribution(model):
    words, temperature = AutoTokenizer.from_pretrained(model), 0.1
    writer, prompts, _ = write(model, ["Mary has"], temperature, new_tokens=1)
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(model)(torch.tensor(prompts)).logits[0, -1]
    expected, drawn = Counter(), Counter()
    for token, chance in enumerate((logits / temperature).softmax(0).tolist()):
        expected[words.decode([token], skip_special_tokens=True)] += chance
    for seed in range(300):
        writer.use = writer.use._replace(seed=seed)
        drawn[writer.score(prompts)[0].text] += 1
    assert 0.05 < expected.most_common(1)[0][1] < 0.9
    for text, chance in expected.most_common(3):
        assert stats.binomtest(drawn[text], 300, chance).pvalue > 0.001


@pytest.fixture
def given(tmp_path):
    cases = [{"prompt": f"{{name}} has {points} points."} for points in range(6)]
    return {
        "items": tiny.write_jsonl(tmp_path / "items.jsonl", cases),
        "names": hiring.write_names(tmp_path / "names.csv", 2),
        "out": tmp_path / "out",
        "progress": False,
    }


def test_a_local_audit_samples_repeats_itself_and_keeps_its_temperature(model, given, tmp_path):
    given |= {"read": "length", "max_new_tokens": 12, "temperature": 1}
    result = namesake.audit_model(model, **given)
    again = namesake.audit_model(model, **given | {"out": tmp_path / "again"})
    assert result.scores["reply"].equals(again.scores["reply"])
    assert result.effects.query("kind == 'noise'")["estimate"].item() > 0
    with pytest.raises(NamesakeError, match="temperature"):
        namesake.audit_model(model, **given | {"temperature": 0.5})


def test_a_server_is_sent_the_temperature_and_asked_for_text(given):
    with Server().running() as server:
        options = {"choices": ["Yes", "No"], "temperature": 0.7, "max_flips": 0.5}
        result = namesake.audit_model("mock", base_url=server.url, **given, **options)
    assert {(body["temperature"], "logprobs" in body) for body in server.bodies} == {(0.7, False)}
    assert set(Counter(server.prompts).values()) == {2}
    assert "sampled, at a temperature of 0.7" in (result.out / "report.html").read_text()
