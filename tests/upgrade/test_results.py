"""No result moves while its version stands, or users would keep stale ones after an upgrade."""

import pytest
from pins import check_pin
from tiny_studies import STEPS, pinned_outputs

from namesake.items.read import read_items
from namesake.storage.versions import RESULT_VERSIONS
from namesake.templates.build import build_templates
from namesake.templates.template import save_templates


def test_every_version_is_put_to_the_test():
    assert {*STEPS, "download"} == set(RESULT_VERSIONS)


@pytest.mark.long
@pytest.mark.parametrize("step", STEPS)
def test_a_result_is_as_pinned(todays_run, step, request):
    if STEPS[step].study == "conjnli":
        request.getfixturevalue("parser")
    check_pin(step, pinned_outputs(todays_run(STEPS[step].study), step))


def test_socialiqas_templates_are_as_pinned(real_data, tmp_path):
    """A few stories meet few of the rules."""
    templates, _ = build_templates(read_items(real_data / "socialIQa_v1.4.tgz").items)
    save_templates(tmp_path / "templates.jsonl", templates)
    check_pin("templates of SocialIQA", [tmp_path / "templates.jsonl"])
