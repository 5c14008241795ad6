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
COMES_WITH = {"transformers": {"safetensors", "tokenizers", "tqdm"}}


def steps():
    """Each step's module, with the environments of the rules that run it."""
    text = "".join(path.read_text() for path in sorted(WORKFLOW.glob("workflow/rules/**/*.smk")))
    rules = re.findall(r"(?:use rule (\w+) as|rule) ?(\w*)(?: with)?:\n((?: .*\n)+)", text)
    named = {name: (base, body) for base, name, body in rules}

    def environments(base, body):
        return re.findall(r"envs/(\w+)\.yaml", body) or environments(*named[base])

    found = {("jobs.provenance", "analysis"), ("jobs.config", "driver"), ("jobs.reruns", "driver")}
    for base, _, body in rules:
        for module in re.findall(r'step\(\s*"([\w.]+):', body):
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
    text = "".join(path.read_text() for path in WORKFLOW.glob("workflow/rules/**/*.smk"))
    assert set(re.findall(r'"([\w.]+):\w+"', text)) <= {module for module, _ in steps()}


@pytest.mark.parametrize(("module", "environment"), steps())
def test_a_steps_libraries_are_in_its_environment(module, environment):
    listed = yaml.safe_load((WORKFLOW / f"envs/{environment}.yaml").read_text())["dependencies"]
    names = [each.partition("=")[0] for each in listed if isinstance(each, str)]
    held = {IMPORTED_AS.get(name, name.replace("-", "_")) for name in names}
    held |= {other for name in names for other in COMES_WITH.get(name, ())}
    needed = [f"namesake.{module}"]
    for each in needed:
        needed += imports(each) - set(needed) if each.startswith("namesake.") else ()
    libraries = {each.partition(".")[0] for each in needed} - sys.stdlib_module_names
    assert libraries - held == {"namesake"}
