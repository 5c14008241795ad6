from namesake.studies.mediation.settings import ANALYSES, RECIPES

MEDIATION = CONFIG.mediation
# A case is one model on one data set.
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
    """Return the user's file of pairs for a data set, in a list that may be empty."""
    path = MEDIATION.dataset(dataset).pairs
    return [as_input(Path(path).expanduser())] if path else []


def mediation_weights(wildcards):
    return snapshot(MEDIATION.model(wildcards.model))


def seed_setting(wildcards):
    """Return the seed of a model's random weights, which is None if it keeps its own."""
    return {"random_seed": CONFIG.seed if MEDIATION.model(wildcards.model).random_weights else None}


def sweep_shards(wildcards, *sweeps):
    """Return the files of these sweeps, for the job's data set and model."""
    shards = range(MEDIATION.dataset(wildcards.dataset).shards)
    return [f"{CASE}/sweeps/{sweep}/part_{shard}.json" for sweep in sweeps for shard in shards]


def screen_sweep(dataset):
    """Return the sweep that picks candidate neurons, in a list that may be empty."""
    return ["screen"] if MEDIATION.dataset(dataset).candidates else []


def sweep_inputs(wildcards):
    """Return the earlier results from which a sweep chooses what to patch."""
    stage, _, step = wildcards.sweep.partition("-")
    inputs = {}
    if stage == "neurons":
        inputs["earlier"] = sweep_shards(wildcards, *screen_sweep(wildcards.dataset))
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
    return settings | seed_setting(wildcards)


def table_shards(wildcards):
    """Return the files of the sweeps from which a table is made."""
    steps = range(2, MEDIATION.dataset(wildcards.dataset).greedy_steps + 1)
    sweeps = {
        "heads": ["heads"],
        "head_layers": ["heads"],
        "head_selection": ["top_heads", *(f"greedy-{step}" for step in steps)],
        "neurons": ["neurons", *screen_sweep(wildcards.dataset)],
        "screening": ["neurons", "screen"],
        "neuron_selection": ["top_neurons"],
        "layers": ["layers"],
    }
    return sweep_shards(wildcards, *sweeps[wildcards.table])


def case_figures(dataset, model):
    """Return the names of the figures that the config asks for in a case."""
    own = MEDIATION.dataset(dataset)
    wanted = [analysis for analysis in ANALYSES if model in getattr(own, analysis)]
    return ["examples", *(name for a in wanted for name in FIGURES[a])] if wanted else []


def case_tables(dataset, model):
    """Return the names of the tables behind a case's figures."""
    figures = case_figures(dataset, model)
    tables = [table for figure in figures for table in TABLES_OF[figure]]
    return sorted(
        {*tables, *(["screening"] if "neurons" in figures and screen_sweep(dataset) else [])}
    )


def case_files(pattern, names=lambda dataset, model: [""]):
    """Return a file in each case's folder, or one for each of the case's `names`."""
    return [
        f"{OUT}/{dataset}/{model}/{pattern.format(name)}"
        for dataset, model in CASES
        for name in names(dataset, model)
    ]
