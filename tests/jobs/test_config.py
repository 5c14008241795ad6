import json
import re

import pytest
import yaml
from snakemake.utils import update_config

from namesake.errors import NamesakeError
from namesake.home import WORKFLOW
from namesake.jobs.config import Config, validate_config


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
        ({"run": "../up"}, "run: "),
        ({"names": {"k": 1}}, "names.k: "),
        ({"analyses": ["curse"]}, "analyses.0: .*'cure'"),
        ({"tokenisation": {"models": ["gpt2"]}}, r"tokenisation.models: gpt2 .*\(distilgpt2\)"),
        ({"tokenisation": {"bins": [10, 10]}}, "tokenisation.bins: each number"),
    ],
)
def test_a_fault_is_named(override, message):
    with pytest.raises(NamesakeError, match=message):
        merged(override)


@pytest.mark.parametrize("name", ["laptop", "paper"])
def test_a_shipped_config_takes_other_models(name):
    assert merged(name, {"models": [{"source": "a", "zero_shot": True}]}).chosen_analyses() == []
    untrained = merged(name, {"models": ["b"], "training": {"epochs": 0}}).chosen_analyses()
    assert untrained == ["contextualisation", "neurons", "tokenisation", "location"]


def test_values_from_the_command_line_arrive_as_text():
    config = merged({"templates": {"limit": "null"}, "names": {"k": "7"}, "use_gpu": "false"})
    assert (config.templates.limit, config.names.k, config.use_gpu) == (None, 7, False)


def test_the_schema_is_the_models():
    stored = json.loads((WORKFLOW / "workflow/schemas/config.schema.json").read_text())
    assert stored == Config.model_json_schema(), "run `make schema`"


def test_the_manual_has_every_key():
    manual = "".join(page.read_text(encoding="utf-8") for page in WORKFLOW.glob("docs/*.md"))
    schema = Config.model_json_schema()
    keys = {key for part in (schema, *schema["$defs"].values()) for key in part["properties"]}
    assert not {key for key in keys if not re.search(rf"[`.]{key}[`.]", manual)}
