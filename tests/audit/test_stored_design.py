from dataclasses import make_dataclass

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from namesake.audit.design.design import Design
from namesake.audit.store.design import load_design, save_design
from namesake.audit.store.identity import identity_of
from namesake.audit.tasks.choice import Choice
from namesake.audit.tasks.classify import Classify
from namesake.audit.tasks.generate import Generate
from namesake.audit.tasks.rank import Rank
from namesake.audit.tasks.rating import Rating
from namesake.errors import InputError
from namesake.settings import ScorerSettings
from namesake.templates.template import NameSlot, Template

TASKS = [Choice(), Choice("choice"), Rating(), Classify(("a", "b"), True), Rank(0.25)]
TASKS += [Generate("judge", ("a", "b"), judge="digest")]


@given(st.integers(1, 3), st.integers(0, 99), st.booleans(), st.sampled_from(TASKS))
def test_a_design_comes_back_as_it_was_dealt(tmp_path_factory, blocks, seed, own, task):
    templates = tiny.templates(7, other_names=("MostF1",))
    options = ("she", "he"), 1 / blocks, seed, own, [("LEAST", "MOST")]
    design = Design(templates, tiny.frequency_lists(6), *options, task=task)
    # As if another release had dealt the blocks.
    design.template_block, design.name_block = design.template_block[::-1], design.name_block[::-1]
    save_design(path := tmp_path_factory.getbasetemp() / "design.json", design)
    stored = load_design(path)
    assert (stored.templates, stored.seed, stored.blocks) == (templates, seed, blocks)
    assert stored.task == task
    assert list(map(stored.cells, range(7))) == list(map(design.cells, range(7)))
    assert stored.names.equals(design.names)
    assert stored.contrasts[0].label == "LEAST → MOST"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"template_blocks"', '"other"', r"design\.json: is damaged"),
        ('"choice"', '"mine"', r"design\.json: there is no task 'mine'.* Import the module"),
    ],
)
def test_a_design_that_cannot_be_opened_is_named(tmp_path, old, new, message):
    save_design(
        path := tmp_path / "design.json", Design(tiny.templates(2), tiny.frequency_lists(2))
    )
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_design(path)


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
