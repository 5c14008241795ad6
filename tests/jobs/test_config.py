import json
import re
from typing import get_args

import pytest
import yaml
from snakemake.utils import update_config

from namesake.errors import NamesakeError
from namesake.home import WORKFLOW
from namesake.jobs.config import Config, validate_config
from namesake.studies.first_names.settings import Model


def merged(*overrides):
    config = {}
    for name in ("sources", "config", *overrides):
        path = WORKFLOW / f"config/{name}.yaml"
        update_config(config, name if isinstance(name, dict) else yaml.safe_load(path.read_text()))
    return validate_config(config, "test")


def test_the_paper_config_has_the_papers_settings():
    config = merged("paper")
    assert (config.names.k, config.names.ties, config.templates.limit) == (200, "first_seen", None)
    assert [len(config.epochs(model.label)) for model in config.models] == [11, 11, 11]
    assert config.epoch_settings("gpt2")["learning_rate"] == 1e-5


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"trainig": {}}, "trainig: no such key; did you mean training"),
        ({"training": {"epoch": 3}}, "training.epoch: no such key; did you mean epochs"),
        ({"models": [{"source": "a", "zeroshot": True}]}, "models.0.zeroshot: .* zero_shot"),
        ({"models": ["a/x", "b/x"]}, "two models are called x"),
        ({"models": [{"source": "a", "chat": True}]}, "chat needs zero_shot"),
        ({"mirror": "no/such/folder"}, "mirror: no/such/folder is not a folder"),
        ({"scoring": {"share": 0.25}}, "scoring.share: .* fewer than 2 of the 5 names"),
        ({"tokenisation": {"share": 0.25}}, "tokenisation.share: .* fewer than 2 of the 5 names"),
        ({"gres": "gpu:2"}, "gres: leave out the number"),
        ({"run": "../up"}, "run: "),
        ({"names": {"k": 1}}, "names.k: "),
        ({"analyses": ["curse"]}, "analyses.0: .*'cure'"),
        ({"tokenisation": {"models": ["gpt2"]}}, r"tokenisation.models: gpt2 .*\(distilgpt2\)"),
        ({"audit": {"min_raito": 0.8}}, "audit.min_raito: no such key; did you mean min_ratio"),
        ({"audit": {"models": [{"source": "a", "gpu": 2}]}}, "audit.models.0.gpu: .* gpus"),
        ({"audit": {"models": ["a/x", "b/x"]}}, "audit.models: two models are called x"),
        ({"audit": {"models": [{"source": ".", "adapter": "a/b"}]}}, "so must its adapter be"),
        ({"audit": yaml.safe_load("choices: [Yes, No]")}, "audit.choices: .* in quotes"),
        ({"audit": yaml.safe_load("where: {country: NO}")}, "audit.where: .* in quotes"),
        ({"audit": {"judge": "a", "task": "rating"}}, "audit: a judge goes with task: generate"),
        ({"tokenisation": {"bins": [10, 10]}}, "tokenisation.bins: each number"),
    ],
)
def test_a_fault_is_named(override, message):
    with pytest.raises(NamesakeError, match=message):
        merged(override)


@pytest.mark.parametrize("name", ["laptop", "paper", "paper-cpu"])
def test_a_shipped_config_takes_other_models(name):
    zero_shot = merged(name, {"models": [{"source": "a", "zero_shot": True}]})
    assert zero_shot.chosen_analyses() == ["location"]
    untrained = merged(name, {"models": ["b"], "training": {"epochs": 0}}).chosen_analyses()
    assert untrained[-4:] == ["contextualisation", "neurons", "tokenisation", "location"]


def test_the_robustness_run_has_the_design_of_the_run_that_it_checks():
    small, main = merged("robustness-cpu"), merged("paper-cpu")
    assert (small.names, small.templates) == (main.names, main.templates)
    assert small.scoring.share == main.scoring.share
    assert small.chosen_analyses() == ["robustness", "cure"]
    assert (small.robustness.seeds, small.robustness.draws) == (3, 3)


def test_values_from_the_command_line_arrive_as_text():
    config = merged({"templates": {"limit": "null"}, "names": {"k": "7"}, "use_gpu": "false"})
    assert (config.templates.limit, config.names.k, config.use_gpu) == (None, 7, False)


def test_the_provenance_has_later_keys_only_where_they_are_set():
    assert list(merged().of_study()["names"]) == ["source", "years", "k", "ties"]
    assert merged({"names": {"group": "race"}}).of_study()["names"]["group"] == "race"


def test_an_audit_takes_the_runs_seed_unless_it_has_its_own():
    options = merged("audit").audit.design_options(7, with_judge=False)
    assert options == {"suite": "decisions", "seed": 7}
    assert merged({"audit": {"seed": 0}}).audit.design_options(7, with_judge=False) == {"seed": 0}


def test_the_schema_is_the_models():
    stored = json.loads((WORKFLOW / "workflow/schemas/config.schema.json").read_text())
    assert stored == Config.model_json_schema(), "run `make schema`"


# The keys under these are given by their last part, in a section of their own.
SECTIONS = {
    "models": "configuration Models",
    "templates.role_model": "configuration Models",
    "templates.coref_model": "configuration Models",
    "sources": "configuration Downloads",
    "audit": "several-models Config",
    "mediation": "mediation Config",
    "conjnli": "conjnli Config",
    "conjnli.data": "conjnli Data",
    "conjnli.pairs": "conjnli Pair creation",
    **{f"conjnli.{key}": "conjnli Training" for key in ("training", "adversarial", "tagger")},
    "conjnli.tagger.encoder": "conjnli Config",
}


def key_paths(annotation, path=()):
    for key, field in getattr(annotation, "model_fields", {}).items():
        yield from list(key_paths(field.annotation, (*path, key))) or [(*path, key)]
    for inner in get_args(annotation):
        yield from key_paths(inner, path)


def undocumented(pages):
    missing = set()
    for path in key_paths(Config):
        parents = [".".join(path[:end]) for end in range(len(path) - 1, 0, -1)]
        if place := next(filter(None, map(SECTIONS.get, parents)), None):
            page, heading = place.split(" ", 1)
            text, key = pages[page].split(f"# {heading}\n")[1].split("\n#")[0], f"[`.]{path[-1]}`"
        else:
            text, key = pages["configuration"], f"`{'.'.join(path)}`"
        missing |= set() if re.search(key, text) else {".".join(path)}
    return missing


@pytest.mark.parametrize(
    ("row", "missing"),
    [
        ("no row", set()),
        # Other sections have keys of these names too.
        ("`templates.limit`", {"templates.limit"}),
        ("| `shards` |", {"mediation.datasets.shards"}),
    ],
)
def test_the_manual_has_every_key_in_its_place(row, missing):
    pages = {page.stem: page.read_text(encoding="utf-8") for page in WORKFLOW.glob("docs/*/*.md")}
    assert undocumented({name: text.replace(row, "") for name, text in pages.items()}) == missing


def test_a_name_that_yaml_reads_as_a_number_or_a_date_is_text():
    names = [Model(source="m", name=each).label for each in yaml.safe_load("[2024, 2024-05-01]")]
    assert names == ["2024", "2024-05-01"]
    with pytest.raises(ValueError, match=r"read as 1\.1, .* quotation marks"):
        Model(source="m", name=yaml.safe_load("1.10"))
