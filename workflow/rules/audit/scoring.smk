rule audit_plan:
    input:
        own_files(),
        lambda w: files_of(*planned_with(w.model, w.plan)),
    output:
        plan=directory(f"{WORK}/{{plan}}"),
    log:
        f"{LOGS}/{{plan}}.log",
    conda:
        "../../../envs/audit.yaml"
    threads: 1
    resources:
        mem_mb=model_memory if AUDIT.truncate else growing(BASE_MB),  # a cut opens the model
        runtime=growing(60),
    params:
        **step(
            "jobs.audit.scoring:plan_model",
            lambda w: plan_settings(w.model, w.plan),
            untracked=lambda w: {"judging": JUDGING if w.plan == FINAL else None},
            version="score",
        ),
        versions=[VERSIONS[key] for key in ("items", "names", "templates")],
        stamps=lambda w: stamps_of(w.model, w.plan),
    shell:
        "{params.command} --log {log:q}"


# The number of shards is in each part's name, so parts of two numbers never meet.
rule audit_score:
    input:
        lambda w: files_of(*PARTS[w.model]),
        plan=f"{WORK}/plan",
    output:
        scores=f"{WORK}/scores/part_{{shard}}_of_{{shards}}.parquet",
    log:
        f"{LOGS}/score_{{shard}}_of_{{shards}}.log",
    conda:
        "../../../envs/audit.yaml"
    threads: 8
    resources:
        **gpus(lambda w: MODELS[w.model].gpus),
        mem_mb=model_memory,
        runtime=growing(AUDIT.runtime),
        nodes=1,
    params:
        **step(
            "jobs.audit.scoring:score_shard",
            lambda w: {"label": w.model, "shard": int(w.shard), "shards": int(w.shards)},
            untracked=shard_options,
            version="score",
        ),
    shell:
        "{params.command} --log {log:q}"


rule audit_judge:
    input:
        files_of(AUDIT.judge),
        plan=f"{WORK}/judged_plan",
        parts=shards_of,
    output:
        scores=f"{WORK}/judged.parquet",
    log:
        f"{LOGS}/judge.log",
    conda:
        "../../../envs/audit.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=judge_memory,
        runtime=growing(AUDIT.runtime),
    params:
        **step("jobs.audit.scoring:judge_model", {"judge": folder_of(AUDIT.judge)}, version="score"),
    shell:
        "{params.command} --log {log:q}"
