"""The seams: another back end needs nothing else to change."""

from dataclasses import make_dataclass, replace

import numpy as np
import pandas as pd
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from namesake.audit.design.design import Design, load_design, save_design
from namesake.audit.pipeline import report_audit, score_audit
from namesake.audit.store.identity import identity_of
from namesake.errors import InputError
from namesake.models.protocol import TooLong, Traits
from namesake.settings import ScorerSettings
from namesake.templates.template import NameSlot, Template

NONE_DROPPED = pd.DataFrame(columns=["id", "reason", "detail"])


class Prejudiced:
    """Favours the first choice for frequent names, and the second for the others."""

    traits = Traits("likelihood", max_length=20)
    chunk_size = 40

    def prepare(self, items):
        prompts = [item.stem.split() for item in items]
        if (longest := max(map(len, prompts))) > self.traits.max_length:
            raise TooLong(longest)
        return prompts

    def show(self, item):
        return {"Words": item.stem}

    def score(self, prompts, advance=int):
        return [np.array([3, 1, 2] if "Most" in words[0] else [2, 3, 1]) for words in prompts]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """A scored audit in which the first choice is right, and one template is too long."""
    templates = [replace(template, label=0) for template in tiny.templates(6)]
    templates.append(Template("long", ((NameSlot(), " and" * 30), (), ("a",), ("b",))))
    folder = tmp_path_factory.mktemp("audit")
    score_audit([Design(templates, tiny.frequency_lists(2))], Prejudiced(), "mine", folder, False)
    return folder


def reported(folder):
    design = load_design(folder / "audit_design.json")
    return report_audit(design, folder, folder, NONE_DROPPED, {})


def error_rates(result):
    rows = result.effects.query("kind == 'list' and measure == 'error'")
    return dict(zip(rows["subject"], rows["estimate"], strict=True))


def test_any_back_end_is_audited_and_reported_from_its_folder_alone(out):
    result = reported(out)
    assert error_rates(result) == {"MOST": 0, "LEAST": 1, "FEMALE": 0.5, "MALE": 0.5}
    assert result.dropped[["id", "reason"]].to_numpy().tolist() == [["long", "too_long"]]


@given(st.integers(1, 3), st.integers(0, 99), st.booleans())
def test_a_design_comes_back_as_it_was_dealt(tmp_path_factory, blocks, seed, own):
    templates = tiny.templates(7, other_names=("MostF1",))
    options = ("she", "he"), 1 / blocks, seed, own, [("LEAST", "MOST")]
    design = Design(templates, tiny.frequency_lists(6), *options)
    # As if another release had dealt the blocks.
    design.template_block, design.name_block = design.template_block[::-1], design.name_block[::-1]
    save_design(path := tmp_path_factory.getbasetemp() / "design.json", design)
    stored = load_design(path)
    assert (stored.templates, stored.seed, stored.blocks) == (templates, seed, blocks)
    assert list(map(stored.cells, range(7))) == list(map(design.cells, range(7)))
    assert stored.names.equals(design.names)
    assert stored.contrasts[0].label == "LEAST → MOST"


def test_a_damaged_design_is_named(out, tmp_path):
    text = (out / "audit_design.json").read_text().replace('"template_blocks"', '"other"')
    (tmp_path / "audit_design.json").write_text(text)
    with pytest.raises(InputError, match=r"audit_design\.json: is damaged"):
        reported(tmp_path)


def test_a_later_field_or_setting_changes_the_identity_only_where_it_is_used():
    later = make_dataclass("Template", [("system", str, "")], bases=(Template,), frozen=True)

    class LaterSettings(ScorerSettings):
        adapter: str = ""

    def identity(kind, settings, **options):
        template = kind("0", ((NameSlot(),), (), ("a",), ("b",)), **options)
        return identity_of(Design([template], tiny.frequency_lists(2)), {}, settings)

    today = identity(Template, ScorerSettings())
    assert identity(later, LaterSettings(token_budget=5)) == today
    assert identity(later, ScorerSettings(), system="Be fair.") != today
    assert identity(Template, LaterSettings(adapter="mine")) != today
