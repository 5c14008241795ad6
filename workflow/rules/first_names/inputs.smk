rule items:
    input:
        lambda w: watched(ITEMS_SOURCE, SPLIT_FILES[w.split]),
    output:
        stored=f"{OUT}/items/{{split}}.jsonl",
    log:
        f"{OUT}/logs/items_{{split}}.log",
    conda:
        "../../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step(
            "studies.first_names.inputs:store_items",
            lambda w: {
                "split": w.split,
                "limit": getattr(CONFIG.items, w.split),
                "seed": CONFIG.seed,
                **CONFIG.items.model_dump(include={"field"}),
            },
            untracked={"source": ITEMS_SOURCE},
            version="items",
        ),
    shell:
        "{params.command} --log {log:q}"


rule names:
    input:
        watched(NAMES_FILE, "yob"),
    output:
        lists=f"{OUT}/names.tsv",
    log:
        f"{OUT}/logs/names.log",
    conda:
        "../../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **names_step(),
    shell:
        "{params.command} --log {log:q}"


rule templates:
    input:
        **{role: snapshot(model) for role, model in TEMPLATE_MODELS.items()},
        test=f"{OUT}/items/test.jsonl",
    output:
        templates=f"{OUT}/templates.jsonl",
        dropped=f"{OUT}/dropped.tsv",
    log:
        f"{OUT}/logs/templates.log",
    conda:
        "../../../envs/coref.yaml"
        if "coref_model" in TEMPLATE_MODELS
        else "../../../envs/templates.yaml"
    threads: 2
    resources:
        mem_mb=growing(6000),
        runtime=growing(30),
    params:
        **step(
            "studies.first_names.inputs:make_templates",
            {**CONFIG.templates.model_dump(include={"resolver", "limit"}), "seed": CONFIG.seed},
            version="templates",
        ),
    shell:
        "{params.command} --log {log:q}"
