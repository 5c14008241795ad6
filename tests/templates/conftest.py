import pytest

from namesake.items.item import Item
from namesake.templates.build import build_templates


@pytest.fixture(scope="session")
def item():
    """An item from "context // question // choice // ...", or from a context alone."""

    def make(text, item_id="0"):
        context, question, *choices = text.split(" // ") if " // " in text else (text, "", "rest")
        return Item(item_id, context, question, tuple(choices), 0)

    return make


@pytest.fixture(scope="session")
def build(item, tmp_path_factory):
    """The one template or drop that a text gives. The role model is one that cannot load."""
    no_model = str(tmp_path_factory.mktemp("empty"))

    def outcome(text, **options):
        templates, dropped = build_templates([item(text)], **{"role_model": no_model, **options})
        (result,) = templates + dropped
        return result

    return outcome
