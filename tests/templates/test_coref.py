import logging
import re

import pytest

from namesake.errors import NamesakeError
from namesake.templates.build import build_templates
from namesake.templates.plain_text import coref

TOLD = "Kai told Sam's aunt that she was late. // What will Kai do? // pack her bag"


@pytest.fixture
def with_clusters(build, monkeypatch):
    """Build with given clusters, each a list of patterns that locate its mentions."""

    def outcome(text, *clusters):
        def predict(_, texts):
            return [[[p and re.search(p, texts[0]).span() for p in each] for each in clusters]]

        monkeypatch.setattr(coref, "_predict", predict)
        return build(text, resolver="fastcoref")

    return outcome


def test_pronouns_follow_their_clusters_across_fields(with_clusters):
    template = with_clusters(TOLD, ["Kai", "her", None], ["Sam's aunt", "she"])
    assert template.fill("Zed", "he").texts == (
        "Zed told Sam's aunt that she was late.",
        "What will Zed do?",
        "pack his bag",
    )


@pytest.mark.parametrize(
    ("clusters", "reason"),
    [
        ([["Kai", "she"]], "uncertain_owner"),
        ([["she", "her"]], "uncertain_owner"),
        ([["Kai", "Sam's", "she", "her"]], "uncertain_owner"),
        ([["Sam's aunt", "she", "her"]], "other_owner"),
    ],
)
def test_clusters_that_do_not_single_out_a_name_drop_the_item(with_clusters, clusters, reason):
    assert with_clusters(TOLD, *clusters).reason == reason


def test_a_description_with_the_name_is_the_person(with_clusters):
    text = "My friend Priya Patel left. She was late."
    assert with_clusters(text, ["My friend Priya Patel", "She"]).name == "Priya"


@pytest.fixture
def random_checkpoint(tmp_path):
    import torch
    from transformers import AutoTokenizer, RobertaConfig

    from namesake.downloads.pretrained import quiet_libraries

    head = {"max_span_length": 3, "top_lambda": 0.4, "ffnn_size": 8, "dropout_prob": 0.0}
    config = RobertaConfig(
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        initializer_range=1.0,
        coref_head={**head, "max_segment_len": 128},
    )
    with quiet_libraries(), pytest.MonkeyPatch.context() as patch:
        from fastcoref.coref_models.modeling_fcoref import FCorefModel

        patch.setattr(FCorefModel, "all_tied_weights_keys", {}, raising=False)
        torch.manual_seed(0)
        FCorefModel(config).save_pretrained(tmp_path)
        AutoTokenizer.from_pretrained("distilbert/distilroberta-base").save_pretrained(tmp_path)
    return str(tmp_path)


@pytest.mark.long
def test_the_real_library_runs_quietly(item, random_checkpoint, capfd, monkeypatch):
    seen, read = [], coref.owners_from_clusters
    monkeypatch.setattr(
        coref, "owners_from_clusters", lambda s, found: seen.append((s, found)) or read(s, found)
    )
    items = [item(TOLD, "a"), item("Kai left.", "b"), item("José's hat blew off, so he ran.", "c")]
    logging_before = (logging.getLogger().level, logging.getLogger().handlers[:])
    templates, dropped = build_templates(items, resolver="fastcoref", coref_model=random_checkpoint)
    assert sorted(each.id for each in templates + dropped) == ["a", "b", "c"]
    spans = [(scene, span) for scene, found in seen for each in found for span in each if span]
    assert spans
    assert all(0 <= start < end <= len(coref.joined_text(scene)) for scene, (start, end) in spans)
    assert capfd.readouterr() == ("", "")
    assert (logging.getLogger().level, logging.getLogger().handlers) == logging_before


@pytest.mark.long
def test_a_missing_checkpoint_is_an_error(build, tmp_path):
    with pytest.raises(NamesakeError, match=r"coreference model .* cannot be loaded"):
        build(TOLD, resolver="fastcoref", coref_model=str(tmp_path))
