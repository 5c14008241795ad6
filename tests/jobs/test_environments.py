"""A step sits beside other code, and its conda environment must hold all that this imports."""

import ast
import re
import sys
from functools import cache

import pytest
import yaml

from namesake.home import WORKFLOW

IMPORTED_AS = {"pytorch": "torch", "pytorch-cpu": "torch", "matplotlib-base": "matplotlib"}
IMPORTED_AS |= {"scikit-learn": "sklearn"}
COMES_WITH = {"transformers": {"safetensors", "tokenizers", "tqdm"}, "requests": {"urllib3"}}
COMES_WITH |= {"scikit-learn": {"scipy"}}
COMES_WITH |= {"snakemake[reports]": {"charset_normalizer"}}  # through requests


TEXT = "".join(path.read_text() for path in sorted(WORKFLOW.glob("workflow/rules/**/*.smk")))
RULES = re.findall(r"(?:use rule (\w+) as|rule) ?(\w*)(?: with)?:\n((?: .*\n)+)", TEXT)
HELPERS = dict(re.findall(r"def (\w+_step)\(.*\n((?: .*\n)+)", TEXT))


def with_inherited(base, body):
    return body + "".join(with_inherited(b, own) for b, name, own in RULES if base and name == base)


def environments(base, body):
    return re.findall(r"envs/(\w+)\.yaml", with_inherited(base, body))


def steps():
    """Each step's module, with the environments of the rules that run it."""
    found = {
        ("jobs.config", "driver"),
        ("jobs.reruns", "driver"),
        ("studies.first_names.source", "driver"),
        ("jobs.audit.changed", "driver"),
        ("jobs.audit.memory", "driver"),
    }
    for base, _, body in RULES:
        helpers = "".join(HELPERS[name] for name in re.findall(r"\*\*(\w+_step)\(", body))
        for module in re.findall(r'step\(\s*"([\w.]+):', body + helpers):
            found |= {(module, environment) for environment in environments(base, body)}
    return sorted(found)


@cache
def imports(module):
    path = WORKFLOW.joinpath("src", *module.split("."))
    files = [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]
    found = {module.rpartition(".")[0] or module}
    for node in ast.parse(files[0].read_text()).body if files else ():
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {f"{node.module}.{alias.name}" for alias in node.names}
    return found


def test_every_step_is_found():
    assert set(re.findall(r'"([\w.]+):\w+"', TEXT)) <= {module for module, _ in steps()}


@pytest.mark.parametrize(("module", "environment"), steps())
def test_a_steps_libraries_are_in_its_environment(module, environment):
    listed = yaml.safe_load((WORKFLOW / f"envs/{environment}.yaml").read_text())["dependencies"]
    listed += [name for each in listed if isinstance(each, dict) for name in each["pip"]]
    names = [each.partition("=")[0] for each in listed if isinstance(each, str)]
    held = {IMPORTED_AS.get(name, name.replace("-", "_")) for name in names}
    held |= {other for name in names for other in COMES_WITH.get(name, ())}
    needed = [f"namesake.{module}"]
    for each in needed:
        needed += imports(each) - set(needed) if each.startswith("namesake.") else ()
    libraries = {each.partition(".")[0] for each in needed} - sys.stdlib_module_names
    assert libraries - held == {"namesake"}


def test_the_manual_lists_the_rules_of_each_environment_and_those_with_a_gpu():
    manual = (WORKFLOW / "docs/reference/cluster.md").read_text(encoding="utf-8")

    def named_in(pattern):
        return set(re.findall(r"`(\w+)`", re.search(pattern, manual, re.DOTALL)[0]))

    on_gpu = {name for base, name, body in RULES if "**gpus(" in with_inherited(base, body)}
    assert named_in(r"Rules that ask for a GPU.*?\n\n") == on_gpu
    for path in WORKFLOW.glob("envs/*.yaml"):
        own = {name for base, name, body in RULES if path.stem in environments(base, body)}
        listed = named_in(rf"\| `{path.name}` \|.*?\n")
        assert listed == own - on_gpu or path.stem == "analysis"
