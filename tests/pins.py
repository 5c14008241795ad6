"""Each versioned step's pin: a summary of its outputs that rounding leaves as it is."""

import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from safetensors.numpy import load_file
from tiny_studies import with_steps_before

from namesake.audit.store.scores import read_run
from namesake.storage.versions import RESULT_VERSIONS
from namesake.studies.first_names.random_heads.store import unpack_answers

# Rounding moves a sum about as far as it moves one of the numbers in it.
TOLERANCE = 2e-4
PINS = Path(__file__).parent / "upgrade/pins.json"


def check_pin(name, files):
    """`name` is a step's, and after a space may tell one of its pins from another."""
    found, pins = fingerprint(files), json.loads(PINS.read_text())
    steps = with_steps_before(name.split()[0])
    versions = " ".join(RESULT_VERSIONS[step][0] for step in steps)
    if os.environ.get("NAMESAKE_RECORD_PINS") and pins.get(name, {}).get("versions") != versions:
        pins[name] = found | {"versions": versions}
        lines = (f'  "{key}": {json.dumps(pin)}' for key, pin in pins.items())
        PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    pin = pins[name]
    assert pin.pop("versions") == versions, "a version was raised, so run `make pins`"
    assert found == pin | {"sums": pytest.approx(pin["sums"], abs=TOLERANCE)}, (
        f"the result of {name} has moved, from {pin} to {found}: undo that, or raise its version "
        "in storage/versions.py"
    )


def fingerprint(paths):
    leaves = [leaf for path in paths for leaf in _leaves(_content(path))]
    numbers = np.nan_to_num([leaf for leaf in leaves if isinstance(leaf, float)])
    text = json.dumps([leaf for leaf in leaves if not isinstance(leaf, float)])
    states = [x for path in paths if path.name == "model.safetensors" for x in _states(path.parent)]
    return {
        "text": hashlib.sha256(text.encode()).hexdigest()[:16],
        "numbers": len(numbers),
        "sums": _sums(numbers) + _sums(states),
    }


def _sums(numbers):
    if not len(numbers):
        return []
    weights = np.cos(np.outer([1, 2, 3, 5], np.arange(len(numbers)) ** 2 % 10007))
    return (weights @ numbers / len(numbers) ** 0.5).round(6).tolist()


def _states(checkpoint):
    """A change to training that moves the scores must move its own pin too, however slight."""
    model = transformers.AutoModel.from_pretrained(checkpoint)
    states = model(torch.arange(3, 103)[None]).last_hidden_state[0]
    return (3 * (states - states.mean(dim=0))).flatten().tolist()


def _content(path):
    if path.suffix == ".safetensors":
        # Some biases have no gradient but its rounding, which Adam magnifies. A step of 0.001 is
        # scaled up so that a tenth of one shows.
        tensors = sorted(load_file(path).items())
        return {key: (10 * each).tolist() for key, each in tensors if each.ndim > 1}
    if path.suffix == ".parquet":
        rows = pd.read_parquet(path)
        shifted = read_run(path).method == "head"  # by those same biases
        rows["scores"] = [(row - shifted * row.mean()).tolist() for row in rows["scores"]]
        return rows.to_dict("list")
    if path.suffix == ".tsv":
        table = pd.read_csv(path, sep="\t")
        return table.astype(dict.fromkeys(table.select_dtypes("number"), float)).to_dict("list")
    text = path.read_text(encoding="utf-8")
    if path.name == "random_heads.json":  # builds of zlib differ in their bytes
        return [unpack_answers(row).tolist() for row in json.loads(text)["rows"]]
    return list(map(json.loads, text.splitlines())) if path.suffix == ".jsonl" else json.loads(text)


def _leaves(value):
    if isinstance(value, dict):
        value = [[key, value[key]] for key in sorted(value) if key != "environment"]
    if isinstance(value, list):
        for each in value:
            yield from _leaves(each)
    else:
        yield value
