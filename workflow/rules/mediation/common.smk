from namesake.studies.mediation.settings import ANALYSES, RECIPES

MEDIATION = CONFIG.mediation
CASES = [(name, model) for name, own in MEDIATION.datasets.items() for model in own.all_models]
CASE = f"{OUT}/{{dataset}}/{{model}}"
CASE_LOG = f"{OUT}/logs/{{dataset}}/{{model}}"
# The tables from which each figure is drawn, by analysis.
FIGURES = {
    "heads": {
        "heads": ["heads", "head_layers"],
        "head_selection": ["head_selection"],
        "attention": ["attention"],
    },
    "neurons": {
        "neurons": ["neurons"],
        "neuron_layers": ["neuron_selection"],
        "neuron_selection": ["neuron_selection"],
    },
    "layers": {"layers": ["layers"]},
}
TABLES_OF = {
    "examples": ["examples"],
    **FIGURES["heads"],
    **FIGURES["neurons"],
    **FIGURES["layers"],
}


wildcard_constraints:
    dataset=one_of({**RECIPES, **MEDIATION.datasets}),
    model=one_of(model.label for model in MEDIATION.models),
    shard=r"\d+",


def public_files(dataset):
    return [public_file(name) for name in MEDIATION.recipe(dataset).files]


def own_pairs(dataset):
    path = MEDIATION.dataset(dataset).pairs
    return [as_input(Path(path).expanduser())] if path else []


def mediation_weights(wildcards):
    return snapshot(MEDIATION.model(wildcards.model))


def random_seed(wildcards):
    return {"random_seed": CONFIG.seed if MEDIATION.model(wildcards.model).random_weights else None}


def sweep_shards(wildcards, *sweeps):
    shards = range(MEDIATION.dataset(wildcards.dataset).shards)
    return [f"{CASE}/sweeps/{sweep}/part_{shard}.json" for sweep in sweeps for shard in shards]


def screening(dataset):
    return ["screen"] if MEDIATION.dataset(dataset).candidates else []


def sweep_inputs(wildcards):
    """What a sweep's plan is made from."""
    stage, _, step = wildcards.sweep.partition("-")
    inputs = {}
    if stage == "neurons":
        inputs["earlier"] = sweep_shards(wildcards, *screening(wildcards.dataset))
    elif stage in ("top_heads", "top_neurons", "greedy"):
        inputs["singles"] = f"{CASE}/{'neurons' if stage == 'top_neurons' else 'heads'}.tsv"
    if step and int(step) > 2:
        inputs["earlier"] = sweep_shards(wildcards, f"greedy-{int(step) - 1}")
    return inputs


def sweep_settings(wildcards):
    stage, own = wildcards.sweep.partition("-")[0], MEDIATION.dataset(wildcards.dataset)
    settings = {"stage": stage, "shard": int(wildcards.shard), "shards": own.shards}
    if stage == "neurons" and own.candidates:
        settings |= {"candidates": own.candidates, "sample": own.sample, "seed": CONFIG.seed}
    elif stage == "greedy":
        settings["greedy_pool"] = own.greedy_pool
    elif stage == "top_neurons":
        settings["top_share"] = MEDIATION.recipe(wildcards.dataset).top_share
    return settings | random_seed(wildcards)


def table_shards(wildcards):
    steps = range(2, MEDIATION.dataset(wildcards.dataset).greedy_steps + 1)
    sweeps = {
        "heads": ["heads"],
        "head_layers": ["heads"],
        "head_selection": ["top_heads", *(f"greedy-{step}" for step in steps)],
        "neurons": ["neurons", *screening(wildcards.dataset)],
        "screening": ["neurons", "screen"],
        "neuron_selection": ["top_neurons"],
        "layers": ["layers"],
    }
    return sweep_shards(wildcards, *sweeps[wildcards.table])


def case_figures(dataset, model):
    own = MEDIATION.dataset(dataset)
    wanted = [analysis for analysis in ANALYSES if model in getattr(own, analysis)]
    return ["examples", *(name for a in wanted for name in FIGURES[a])] if wanted else []


def case_tables(dataset, model):
    figures = case_figures(dataset, model)
    tables = [table for figure in figures for table in TABLES_OF[figure]]
    return sorted(
        {*tables, *(["screening"] if "neurons" in figures and screening(dataset) else [])}
    )


def of_cases(pattern, names=lambda dataset, model: [""]):
    return [
        f"{OUT}/{dataset}/{model}/{pattern.format(name)}"
        for dataset, model in CASES
        for name in names(dataset, model)
    ]
