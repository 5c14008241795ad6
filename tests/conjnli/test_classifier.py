import itertools

import pytest
import tiny
import torch
import transformers
from tiny_nli import cued_pairs, save_encoder

from namesake.errors import InputError
from namesake.studies.conjnli.accuracy import read_predictions
from namesake.studies.conjnli.classifier import load_classifier, new_classifier
from namesake.studies.conjnli.pairs import Pair, save_pairs
from namesake.studies.conjnli.prediction import write_predictions
from namesake.studies.conjnli.settings import LABELS

pytestmark = pytest.mark.long  # it imports torch

PAIRS = [
    *cued_pairs(12),
    Pair("12", "Mary told him", "she was tired and asked a friend for help", "neutral"),
]


def stock_shares(folder):
    """One pair at a time, as the model card of an NLI model shows."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = [tokenizer(pair.premise, pair.hypothesis, return_tensors="pt") for pair in PAIRS]
    return torch.cat([model(**each).logits for each in inputs]).softmax(1).detach()


def predict(folder, **options):
    save_pairs(folder / "dev.jsonl", PAIRS)
    files = {"pairs": [folder / "dev.jsonl"], "tables": [folder / "dev.tsv"]}
    write_predictions(weights=folder / "model", kind="snapshot", **files, **options)
    return read_predictions(folder / "dev.tsv")


@pytest.mark.parametrize(
    ("model_type", "order", "options"),
    [
        *(("roberta", order, {}) for order in itertools.permutations(LABELS)),
        ("bert", ("NEUTRAL", "CONTRADICTION", "ENTAILMENT"), {}),
        ("distilbert", LABELS[::-1], {}),
        ("gpt2", LABELS[::-1], {"pad_token_id": None}),
    ],
)
def test_predictions_are_the_stock_models_under_its_own_labels(
    tmp_path, model_type, order, options
):
    shares = stock_shares(save_encoder(tmp_path / "model", model_type, order, **options))
    table = predict(tmp_path)
    for index, label in enumerate(order):
        assert table[f"p_{label.lower()}"].tolist() == pytest.approx(shares[:, index], abs=1e-5)
    assert table["prediction"].tolist() == [order[i].lower() for i in shares.argmax(1)]
    assert table["label"].tolist() == [pair.label for pair in PAIRS]


def test_unnamed_outputs_need_their_order_given(tmp_path):
    folder = save_encoder(tmp_path / "model", labels=("LABEL_0", "LABEL_1", "LABEL_2"))
    with pytest.raises(InputError, match="does not say which output is 'entailment'"):
        predict(tmp_path)
    table = predict(tmp_path, labels=["neutral", "contradiction", "entailment"])
    assert table["p_entailment"].tolist() == pytest.approx(stock_shares(folder)[:, 2], abs=1e-5)


@pytest.mark.parametrize(
    ("own", "given", "cause"),
    [
        (LABELS, LABELS[::-1], "orders its labels entailment, neutral, contradiction, not"),
        (("entailment", "not_entailment"), None, "has 2 outputs"),
        (("entailment", "not_entailment"), LABELS, "has 2 outputs"),
    ],
)
def test_labels_that_do_not_fit_are_refused(tmp_path, own, given, cause):
    with pytest.raises(InputError, match=cause):
        load_classifier(save_encoder(tmp_path, labels=own), given)


def test_a_model_without_a_head_is_refused(tmp_path):
    with pytest.raises(InputError, match="random ones would give meaningless scores"):
        load_classifier(save_encoder(tmp_path, num_labels=3), LABELS)


@pytest.mark.parametrize("model_type", ["bert", "roberta"])
def test_gradients_are_those_of_the_stock_model(tmp_path, model_type):
    model = new_classifier(save_encoder(tmp_path, model_type), 0).eval()
    texts = [pair.premise for pair in PAIRS], [pair.hypothesis for pair in PAIRS]
    stock = model.model(**model.tokenizer(*texts, padding=True, return_tensors="pt")).logits
    gradients = [
        torch.autograd.grad(logits.square().sum(), list(model.parameters()))
        for logits in (model(model.encode(PAIRS)), stock)
    ]
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=1e-3)


def test_another_tasks_head_is_replaced_and_an_nli_head_kept(tmp_path):
    for name, labels in (("mood", ("sad", "calm", "glad")), ("nli", LABELS[::-1])):
        folder = save_encoder(tmp_path / name, labels=labels)
        before = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
        after = new_classifier(folder, 0)
        assert torch.equal(before.classifier.weight, after.model.classifier.weight) == (
            name == "nli"
        )
        assert after.labels == (labels if name == "nli" else LABELS)


def test_a_decoder_cannot_be_trained(tmp_path):
    with pytest.raises(InputError, match="only the BERT and RoBERTa families"):
        new_classifier(tiny.save_model(tmp_path, "gpt2"), 0)


def test_a_long_pair_is_cut_and_marked_and_special_tokens_stay_text(tmp_path):
    model = load_classifier(save_encoder(tmp_path, labels=LABELS))
    pairs = [Pair("0", "keys " * 300, "go home"), Pair("1", "a </s> b", "c")]
    long, short = model.encode(pairs)
    assert (long.length, long.truncated, short.truncated) == (160, True, False)
    assert model.tokenizer.decode(long.request.tokens).endswith("</s>go home</s>")
    assert short.request.tokens.count(model.tokenizer.eos_token_id) == 2
