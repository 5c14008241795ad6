"""A tiny run of each study that uses every step with a result version.

The released code must be able to run them too, and upgrade/pins.json holds their results.
"""

from typing import NamedTuple

import tiny
import yaml
from tiny_nli import cued_pairs, save_encoder, write_pairs, write_roles

from namesake.studies.conjnli.settings import LABELS

STUDIES = ("names", "mediation", "conjnli")
# The rules that make tables, figures and reports, and rerun for any change to their code.
CHEAP_RULES = (
    "all|effects|tables|count_train_names|(plot|tabulate)_.*|.*(provenance|report)"
    "|mediation_(figure|totals)|nli_(summary|submission|table)"
)


class Step(NamedTuple):
    study: str
    outputs: str  # patterns in the run's folder
    reads: str = ""  # the steps before it


STEPS = {
    "items": Step("names", "items/*.jsonl"),
    "names": Step("names", "names.tsv"),
    "templates": Step("names", "templates.jsonl", "items"),
    "train": Step("names", "checkpoints/*/*/model.safetensors", "items"),
    "score": Step("names", "scores/*/*/*.parquet", "train names templates"),
    "draw_names": Step("names", "panels/draws.jsonl", "names"),
    "match_names": Step("names", "panels/matched/*.jsonl", "names train"),
    "rename_items": Step("names", "arms/cure/items/*", "items names"),
    "score_dev": Step("names", "arms/cure/dev/*", "train rename_items"),
    "probe_similarity": Step("names", "effects/bert/contextualisation.json", "score"),
    "probe_neurons": Step("names", "effects/bert/neurons.json", "score"),
    "probe_location": Step("names", "effects/bert/location.json", "score"),
    "probe_heads": Step("names", "effects/bert/random_heads.json", "score"),
    "mediation_pairs": Step("mediation", "*/pairs.jsonl"),
    "mediation_responses": Step("mediation", "*/*/responses.json", "mediation_pairs"),
    "mediation_total": Step(
        "mediation", "*/*/examples.tsv */*/summary.json", "mediation_responses"
    ),
    "mediation_sweep": Step("mediation", "*/*/sweeps/*/*", "mediation_total mediation_table"),
    "mediation_table": Step(
        "mediation", "*/*/head*.tsv */*/neuron*.tsv */*/layers.tsv", "mediation_sweep"
    ),
    "mediation_attention": Step("mediation", "*/*/attention.tsv", "mediation_table"),
    "create_pairs": Step("conjnli", "pairs/*"),
    "nli_pairs": Step("conjnli", "data/*", "create_pairs"),
    "train_tagger": Step("conjnli", "checkpoints/tagger/*/model.safetensors"),
    "score_tagger": Step("conjnli", "tagger/summary.json", "train_tagger"),
    "role_features": Step("conjnli", "features/*/*.safetensors", "train_tagger nli_pairs"),
    "nli_train": Step("conjnli", "checkpoints/[!t]*/*/*.safetensors", "role_features"),
    "nli_predict": Step("conjnli", "*/predictions/*", "nli_train"),
}

_STORIES = [
    "Robin lost her keys, so she asked a friend for help. // What will Robin do next?",
    "James said that he was tired. // How does James feel?",
    "Kai told Mary that he had a new lock. // Why did Kai do this?",
    "Taylor's sofa was new, and she liked it. // What does Taylor want?",
    "Sam hurt himself on the way home. // What will he do?",
    "Mary is a nurse and she works at night. // What will Mary need?",
    "{name} thanked {possessive} friend. // What will {subject} do next?",
    "It rained all day. // What next?",
    "Alex and Jordan left, and he was sad. // Why?",
]
_NAMES = {
    "F": "Mary Anna Emma Ruth Rose Nora Edith Leuvenia Zilpha Orpha Ozella Nelia Arrie Texie",
    "M": "James John Paul Carl Hugh Ivan Oscar Windfield Zeno Orval Elzie Arlis Doss Ocie",
}


def write_study(folder, study):
    """Its inputs and config. Returns Snakemake's arguments; the run is named after the study."""
    keys = {"names": _first_names, "mediation": _mediation, "conjnli": _conjnli}[study](folder)
    (folder / f"{study}.yaml").write_text(yaml.safe_dump({"run": study, "study": study, **keys}))
    return [f"--configfile={study}.yaml"]


def with_later_steps(study, words):
    """The arguments that also build what the released code has no rule for."""
    if study != "names":
        return words
    heads = "results/names/effects/bert/random_heads.json"
    return ["all", heads, *words, "--config", "random_heads={count: 3}"]


def write_items(path, count):
    choices = ["look for the keys", "buy a new lock", "go home"]
    stories = [story.split(" // ") for story in _STORIES * count][:count]
    return tiny.write_jsonl(
        path,
        [
            {"context": context, "question": question, "choices": choices, "label": "ABC"[i % 3]}
            for i, (context, question) in enumerate(stories)
        ],
    )


def write_names(path):
    rows = [
        f"{name},{sex},{max(5, 10**6 // 5**rank)}\n"
        for sex, names in _NAMES.items()
        for rank, name in enumerate(names.split())
    ]
    path.write_text("name,sex,count\n" + "".join(rows))
    return path


def _first_names(folder):
    # Dropout's draws depend on the kind of CPU, so the one model with any is not pinned.
    tiny.save_model(folder / "dropout", "roberta", "MaskedLM")
    tiny.save_model(folder / "gpt2", "gpt2", **tiny.NO_DROPOUT)
    tiny.save_model(folder / "bert", "bert", "MaskedLM", **tiny.NO_DROPOUT)
    tiny.save_model(folder / "llama", "llama")
    for split, count in (("train", 16), ("dev", 9), ("test", 9)):
        write_items(folder / f"items/{split}.jsonl", count)
    write_names(folder / "births.csv")
    chat = {"source": "llama", "name": "chat", "zero_shot": True, "chat": True}
    return {
        "items": {"source": "items"},
        "names": {"source": "births.csv", "k": 2},
        "templates": {"limit": None, "role_model": "bert"},
        "models": ["gpt2", "bert", "dropout", {"source": "gpt2", "zero_shot": True}, chat],
        "training": {"epochs": 2, "batch_size": 4, "learning_rate": 0.001},
        "analyses": "contextualisation neurons tokenisation location robustness cure".split(),  # noqa: SIM905
        "neurons": {"components": 2},
        "tokenisation": {"k": 2, "models": ["bert"]},
        "location": {"swaps": 4},
        "robustness": {"seeds": 2, "draws": 2, "models": ["bert"]},
        "cure": {"models": ["bert"]},
    }


def _mediation(folder):
    tiny.save_model(folder / "small", "gpt2")
    pairs = [
        {"original": f"{start} she asked", "changed": f"{start} he asked"}
        | {"numerator": "for help", "denominator": "a friend"}
        for start in ("Robin lost her keys and", "Mary told them", "thank him and")
    ]
    tiny.write_jsonl(folder / "pairs.jsonl", pairs)
    mine = {"pairs": "pairs.jsonl", "greedy_steps": 2, "candidates": 4, "sample": 2}
    mine |= {analysis: ["small"] for analysis in ("heads", "neurons", "layers")}
    return {"mediation": {"models": ["small"], "datasets": {"mine": mine}}}


def _conjnli(folder):
    save_encoder(folder / "encoder", **tiny.NO_DROPOUT)
    save_encoder(folder / "ready", labels=LABELS[::-1])
    write_pairs(folder / "dev.tsv", cued_pairs(6, "James or Mary asked"))
    write_pairs(folder / "mnli.tsv", cued_pairs(16))
    write_roles(folder / "train.conllu", range(8))
    write_roles(folder / "test.conllu", range(8, 12))
    (folder / "text.txt").write_text(" ".join(f"He sold {n} hats and a fig." for n in range(2, 6)))
    quick = {"epochs": 1, "batch_size": 4, "learning_rate": 0.001, "warmup": 0.25}
    sources = {"dev": "dev.tsv", "mnli_train": "mnli.tsv", "adversarial": "generated"}
    sources |= {"roles_train": "train.conllu", "roles_test": "test.conllu"}
    section = {
        "evaluate": ["ready"],
        "train": ["baseline", "combined"],
        "encoder": "encoder",
        "other_baselines": [],
        "data": {name: {"source": source} for name, source in sources.items()}
        | dict.fromkeys(("test", "mnli_matched", "mnli_mismatched")),
        "training": quick,
        "adversarial": quick | {"epochs": 2, "curve": []},
        "tagger": quick | {"encoder": "encoder"},
        "pairs": {"text": "text.txt"},
    }
    return {"conjnli": section}


def outputs(folder, step):
    study, patterns, _ = STEPS[step]
    out = folder / "results" / study
    found = sorted(path for pattern in patterns.split() for path in out.glob(pattern))
    assert found, f"{step} has no output"
    return found


def pinned_outputs(folder, step):
    return [path for path in outputs(folder, step) if "dropout" not in path.parts]


def with_steps_before(step):
    found = [step]
    for each in found:
        found += [before for before in STEPS[each].reads.split() if before not in found]
    return found
