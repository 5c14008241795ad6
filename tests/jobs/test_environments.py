"""A step's conda environment must hold all that its module imports, however indirectly.

An import inside a function counts too, unless NEVER_CALLED lists it. Nothing here checks those
claims, or sees `importlib.import_module` and what a library imports. tests/cluster/test_conda.py
does, for the steps that it runs.
"""

import ast
import re
import sys
from functools import cache
from pathlib import Path

import pytest
import yaml

from namesake.home import WORKFLOW

IMPORTED_AS = {"pytorch": "torch", "pytorch-cpu": "torch", "matplotlib-base": "matplotlib"}
IMPORTED_AS |= {"scikit-learn": "sklearn", "python-docx": "docx"}
COMES_WITH = {"transformers": {"safetensors", "tokenizers", "tqdm"}, "requests": {"urllib3"}}
COMES_WITH |= {"scikit-learn": {"scipy"}, "pydantic": {"pydantic_core"}}
COMES_WITH |= {"snakemake[reports]": {"charset_normalizer"}}  # through requests
COREFERENCE = {"fastcoref", "datasets"}  # a rule that uses it has envs/coref.yaml
FOR_AUDITS = {"jmespath", "anyascii", "docx", "pypdfium2"}  # for `answer`, and for documents
# Libraries that a function imports, where no rule of the environment needs that function.
NEVER_CALLED = {
    "analysis": {"python_calamine", *FOR_AUDITS},  # it reads only what namesake wrote
    "audit": COREFERENCE,
    "coref": {"peft", "python_calamine", *FOR_AUDITS},
    "data": {"peft", "spacy", "torch", "transformers", *COREFERENCE, *FOR_AUDITS},
    "driver": {"pandas", "pyarrow", "python_calamine"},  # `has_groups` does without them
    "parser": {"pyarrow", "python_calamine"},  # it reads plain text and a published TSV
    "templates": {"peft", *COREFERENCE, *FOR_AUDITS},
    "torch": {"peft", "sentence_transformers", *FOR_AUDITS},  # only an audit takes adapters
}


TEXT = "".join(path.read_text() for path in sorted(WORKFLOW.glob("workflow/rules/**/*.smk")))
RULES = re.findall(r"(?:use rule (\w+) as|rule) ?(\w*)(?: with)?:\n((?: .*\n)+)", TEXT)
HELPERS = dict(re.findall(r"def (\w+_step)\(.*\n((?: .*\n)+)", TEXT))


def with_inherited(base, body):
    return body + "".join(with_inherited(b, own) for b, name, own in RULES if base and name == base)


def environments(base, body):
    return re.findall(r"envs/(\w+)\.yaml", with_inherited(base, body))


def steps():
    """Each module that a rule runs or Snakemake imports, with the environment that must hold it."""
    found = {(module, "driver") for module in re.findall(r"from namesake\.(\S+) import", TEXT)}
    for base, _, body in RULES:
        helpers = "".join(HELPERS[name] for name in re.findall(r"\*\*(\w+_step)\(", body))
        for module in re.findall(r'step\(\s*"([\w.]+):', body + helpers):
            found |= {(module, environment) for environment in environments(base, body)}
    return sorted(found)


def source_of(module):
    path = WORKFLOW.joinpath("src", *module.split("."))
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


def import_statements(node, in_functions):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING":
            continue
        elif in_functions or not isinstance(child, ast.FunctionDef):
            yield from import_statements(child, in_functions)


@cache
def imports(module, in_functions):
    """The module's package, and the names that it imports, of which some are modules."""
    found = {module.rsplit(".", 1)[0]}
    if source := source_of(module):
        for node in import_statements(ast.parse(source.read_text()), in_functions):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found |= {prefix + alias.name for alias in node.names}
    return found


def libraries(module, in_functions):
    needed = [f"namesake.{module}"]
    for each in needed:
        if each.startswith("namesake."):
            needed += imports(each, in_functions) - set(needed)
    return {each.partition(".")[0] for each in needed} - sys.stdlib_module_names - {"namesake"}


@cache
def installed(environment):
    listed = yaml.safe_load((WORKFLOW / f"envs/{environment}.yaml").read_text())["dependencies"]
    listed += [name for each in listed if isinstance(each, dict) for name in each["pip"]]
    names = [each.partition("=")[0] for each in listed if isinstance(each, str)]
    held = {IMPORTED_AS.get(name, name.replace("-", "_")) for name in names}
    return held | {other for name in names for other in COMES_WITH.get(name, ())}


def test_every_step_is_found():
    assert set(re.findall(r'"([\w.]+):\w+"', TEXT)) <= {module for module, _ in steps()}


@pytest.mark.parametrize(("module", "environment"), steps())
def test_a_steps_libraries_are_in_its_environment(module, environment):
    assert source_of(f"namesake.{module}")
    assert libraries(module, in_functions=False) - installed(environment) == set()
    lacking = libraries(module, in_functions=True) - installed(environment)
    assert lacking - NEVER_CALLED[environment] == set()


def test_an_import_inside_a_function_is_seen():
    step = "studies.first_names.inputs"
    assert "fastcoref" in libraries(step, in_functions=True) - libraries(step, in_functions=False)


def test_the_manual_lists_the_rules_of_each_environment_and_those_with_a_gpu():
    manual = (WORKFLOW / "docs/reference/cluster.md").read_text(encoding="utf-8")

    def named_in(pattern):
        return set(re.findall(r"`(\w+)`", re.search(pattern, manual, re.DOTALL)[0]))

    on_gpu = {name for base, name, body in RULES if "**gpus(" in with_inherited(base, body)}
    assert named_in(r"Rules that ask for a GPU.*?\n\n") == on_gpu
    with_command = {name for base, name, body in RULES if "shell:" in with_inherited(base, body)}
    rows = {
        path.stem: named_in(rf"\| `{path.name}` \|.*?\n") for path in WORKFLOW.glob("envs/*.yaml")
    }
    rows["analysis"] = with_command.difference(on_gpu, *rows.values())  # its row says "The rest"
    for environment, listed in rows.items():
        own = {name for base, name, body in RULES if environment in environments(base, body)}
        assert listed == own - on_gpu, environment


# The newest release on conda-forge, where that is older than the one in constraints.txt.
NEWEST_ON_CONDA = {"accelerate": "1.13.0", "charset-normalizer": "3.5.2", "click": "8.5.0"}
NEWEST_ON_CONDA |= {"huggingface_hub": "1.32.0", "pandas": "3.0.6", "pyarrow": "25.0.0"}
NEWEST_ON_CONDA |= {"pydantic": "2.14.1", "pypdfium2": "5.13.0", "python-calamine": "0.6.1"}
NEWEST_ON_CONDA |= {"spacy": "3.8.16", "tqdm": "4.70.1", "transformers": "5.17.0"}


@pytest.mark.parametrize("path", sorted(WORKFLOW.glob("envs/*.yaml")), ids=lambda path: path.stem)
def test_an_environment_has_the_tested_versions_where_conda_forge_does(path):
    tested = dict(
        re.findall(r"(?m)^(\S+)==(\S+)", (WORKFLOW / "constraints.txt").read_text().lower())
    )
    on_pypi = {"pytorch": "torch", "pytorch-cpu": "torch", "matplotlib-base": "matplotlib"}
    pins = re.findall(r"- ([\w-]+)(?:\[\w+\])?(==?)(\S+)", path.read_text())
    assert pins
    for name, sign, version in pins:
        expected = tested.get(on_pypi.get(name, name), version)
        assert version == (NEWEST_ON_CONDA.get(name, expected) if sign == "=" else expected), name
