import numpy as np
import pandas as pd
import pytest
import tiny
import torch

from namesake import Mediator, NamesakeError, mediate
from namesake.patching.loading import load_for_mediation

pytestmark = pytest.mark.long  # it imports torch

PAIRS = [
    {"original": f"{start} she asked", "changed": f"{start} he asked"}
    | {"numerator": "for help", "denominator": "a friend"}
    for start in ("Robin lost her keys and", "Mary told them that", "thank him and")
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("gpt2"), "gpt2")


def test_the_conventions_follow_their_definitions(folder):
    model, tokenizer = load_for_mediation(folder)
    mlp, saved = model.transformer.h[0].mlp, {}

    def log_y(side, patched):
        def hook(_module, _inputs, output):
            saved.setdefault((side, ending), output.clone())
            if patched:
                output[..., [3, 5]] = saved[patched, ending][..., [3, 5]]

        means = []
        for ending in ("for help", "a friend"):
            ids = tokenizer(f"{PAIRS[0][side]} {ending}", return_tensors="pt")["input_ids"]
            labels = torch.where(torch.arange(ids.shape[1]) < ids.shape[1] - 2, -100, ids)
            with mlp.register_forward_hook(hook), torch.no_grad():
                means.append(-model(ids, labels=labels).loss.item())
        return means[0] - means[1]

    y00, y11 = np.exp(log_y("original", None)), np.exp(log_y("changed", None))
    y01, y10 = np.exp(log_y("original", "changed")), np.exp(log_y("changed", "original"))
    expected = {
        "relative": np.array([y11, y10, y01]) / y00 - 1,
        "log-odds": np.log([y11 / y00, y10 / y00, y11 / y10]),
    }
    together = [[Mediator("mlp", 0, 3), Mediator("mlp", 0, 5)], Mediator("mlp", 0, [3, 5])]
    for convention, values in expected.items():
        result = mediate(model, PAIRS[:1], together, tokenizer=tokenizer, convention=convention)
        for row in result.effects.itertuples():
            found = [result.summary["total_effect"], row.direct_effect, row.indirect_effect]
            np.testing.assert_allclose(found, values, atol=1e-5)


@pytest.mark.parametrize(("sweep", "count"), [("heads", 8), ("neurons", 96), ("layers", 8)])
def test_log_odds_effects_sum_to_the_total(folder, sweep, count):
    result = mediate(folder, pd.DataFrame(PAIRS), sweep, convention="log-odds")
    parts = result.effects["direct_effect"] + result.effects["indirect_effect"]
    assert len(parts) == count
    np.testing.assert_allclose(parts, result.summary["total_effect"], atol=1e-9)


def test_a_planted_head_is_the_only_mediator(folder):
    model, tokenizer = load_for_mediation(folder)
    for index, layer in enumerate(model.transformer.h):
        reaches_output = (torch.arange(32) // 8 == 2) & (index == 1)
        layer.attn.c_proj.weight.data *= reaches_output[:, None]
    effects = mediate(model, PAIRS, tokenizer=tokenizer).effects
    carrying = effects[effects["indirect_effect"].abs() > 1e-5]
    assert carrying[["layer", "head"]].to_numpy().tolist() == [[1, 2]]


def test_screening_marks_what_is_exact(folder):
    exact = mediate(folder, PAIRS, "neurons").effects
    result = mediate(folder, PAIRS, "neurons", candidates=10)
    table = result.effects
    marked = table["indirect_method"] == "exact"
    assert table["chosen"][marked].value_counts().to_dict() == {"random": 16, "top": 10}
    assert set(table["direct_method"]) == {"estimated"}
    gaps = (table["indirect_effect"] - exact["indirect_effect"]).abs()
    assert gaps[marked].max() < 1e-5 < gaps[~marked].max()
    error = (table["indirect_estimate"] - exact["indirect_effect"])[table["chosen"] == "random"]
    reported = result.screening.set_index("chosen").loc["random"]
    assert reported["max_error"] == pytest.approx(error.abs().max(), abs=1e-5)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"original": "keys " * 200}, {}, "pair row 0: has 2.. tokens, and the model reads 160"),
        ({"original_second": "a", "changed_second": "b"}, {}, "only a sequence classifier"),
        ({}, {"convention": "odds"}, "the conventions are"),
        ({}, {"candidates": 5}, 'needs mediators="neurons"'),
        ({}, {"mediators": "head"}, "mediators is"),
    ],
)
def test_a_wrong_request_is_refused(folder, change, options, message):
    with pytest.raises(NamesakeError, match=message):
        mediate(folder, [PAIRS[0] | change], **options)


def test_a_classifiers_labels_are_read_from_its_config(tmp_path):
    folder = tiny.save_model(tmp_path, "bert", "SequenceClassification", num_labels=3)
    with pytest.raises(NamesakeError, match="has no label 'for help', only label_0, label_1"):
        mediate(folder, PAIRS)
    pairs = [PAIRS[0] | {"numerator": "LABEL_2", "denominator": "label_0 | label_1"}]
    row = mediate(folder, pairs, []).examples.iloc[0]
    chance = row["p_label_2_changed"]
    assert row["log_y_changed"] == pytest.approx(np.log(chance / (1 - chance)))
