"""No result moves while its version stands, or users would keep stale ones after an upgrade."""

from functools import cache

import project
import pytest
from pins import check_pin
from tiny_studies import STEPS, pinned_outputs, with_later_steps, write_study

from namesake.items.read import read_items
from namesake.storage.versions import RESULT_VERSIONS
from namesake.templates.build import build_templates
from namesake.templates.template import save_templates


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    @cache
    def run(study):
        folder = project.copy_checkout(tmp_path_factory.mktemp(study))
        project.run_warm(folder, *with_later_steps(study, write_study(folder, study)))
        return folder

    return run


def test_every_version_is_put_to_the_test():
    assert {*STEPS, "download"} == set(RESULT_VERSIONS)


@pytest.mark.parametrize("step", STEPS)
def test_a_result_is_as_pinned(finished, step, request):
    if STEPS[step].study == "conjnli":
        request.getfixturevalue("parser")
    check_pin(step, pinned_outputs(finished(STEPS[step].study), step))


def test_socialiqas_templates_are_as_pinned(real_data, tmp_path):
    """A few stories meet few of the rules."""
    templates, _ = build_templates(read_items(real_data / "socialIQa_v1.4.tgz").items)
    save_templates(tmp_path / "templates.jsonl", templates)
    check_pin("templates of SocialIQA", [tmp_path / "templates.jsonl"])
