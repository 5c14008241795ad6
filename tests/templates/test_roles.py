import pytest

from namesake.errors import NamesakeError
from namesake.templates.build import build_templates
from namesake.templates.plain_text import roles

MODEL = "distilbert/distilroberta-base"
AMBIGUOUS = "Kai made her bed."


@pytest.mark.long
def test_the_model_settles_what_rules_cannot_and_prints_nothing(item, capfd):
    texts = {
        AMBIGUOUS: "Kai made his bed.",
        "Kai was ill, so friends drove her home.": "Kai was ill, so friends drove him home.",
        "Kai typed <mask> and made her bed.": "Kai typed <mask> and made his bed.",
        "It rained. " * 400 + AMBIGUOUS: "It rained. " * 400 + "Kai made his bed.",
    }
    templates, _ = build_templates([item(text) for text in texts], role_model=MODEL)
    assert [template.fill("Kai", "he").context for template in templates] == list(texts.values())
    assert capfd.readouterr() == ("", "")


@pytest.mark.long
def test_an_unsure_model_drops_the_item(build, monkeypatch):
    monkeypatch.setattr(roles, "MIN_LOG_ODDS", 100)
    assert build(AMBIGUOUS, role_model=MODEL).reason == "uncertain_role"


@pytest.mark.long
def test_a_missing_model_is_an_error_only_when_needed(build, tmp_path):
    assert build("Kai lost her keys.", role_model=str(tmp_path)).has_pronoun
    with pytest.raises(NamesakeError, match=r"role model .* cannot be loaded"):
        build(AMBIGUOUS, role_model=str(tmp_path))


@pytest.mark.long
def test_a_model_without_a_mask_head_is_refused(build, tmp_path):
    from transformers import AutoTokenizer, RobertaConfig, RobertaModel

    config = RobertaConfig(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8
    )
    RobertaModel(config).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(MODEL).save_pretrained(tmp_path)
    with pytest.raises(NamesakeError, match=r"role model .* lm_head.* Name a masked"):
        build(AMBIGUOUS, role_model=str(tmp_path))
