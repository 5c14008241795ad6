# An arm trains as the baseline does but for one thing: its seed, or the names in its items. Only
# its last checkpoint is scored, so only that one is kept.


rule rename_items:
    input:
        watched(NAMES_SOURCE, "yob"),
        train=f"{OUT}/items/train.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        renamed=f"{OUT}/arms/cure/items/epoch_{{epoch}}.jsonl",
        counts=f"{OUT}/arms/cure/items/epoch_{{epoch}}.json",
    log:
        f"{OUT}/logs/rename_items_{{epoch}}.log",
    conda:
        "../../../envs/templates.yaml"
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(20),
    params:
        **step(
            "studies.first_names.cure.renaming:write_renamed_items",
            lambda w: {**COUNTS, "seed": CONFIG.seed, "epoch": int(w.epoch)},
            {"source": NAMES_SOURCE},
            version="rename_items",
        ),
    shell:
        "{params.command} --log {log:q}"


use rule add_head as add_head_arm with:
    output:
        checkpoint=temp(directory(f"{OUT}/arms/{{arm}}/checkpoints/{{model}}/epoch_0")),
    log:
        f"{OUT}/logs/{{arm}}_train_{{model}}_0.log",
    params:
        **train_step(lambda w: {"epoch": 0, "seed": arm_seed(w.arm)}),


use rule train as train_arm with:
    input:
        start=lambda w: arm_weights(w.arm, w.model, int(w.epoch) - 1),
        optimizer_in=lambda w: optimizer_before(w.model, w.epoch, f"{OUT}/arms/{w.arm}"),
        train=lambda w: (
            f"{OUT}/arms/cure/items/epoch_{w.epoch}.jsonl"
            if w.arm == "cure"
            else f"{OUT}/items/train.jsonl"
        ),
        dev=f"{OUT}/items/dev.jsonl",
    output:
        checkpoint=temp(directory(f"{OUT}/arms/{{arm}}/checkpoints/{{model}}/epoch_{{epoch}}")),
        optimizer_out=temp(directory(f"{OUT}/arms/{{arm}}/optimizer/{{model}}/epoch_{{epoch}}")),
    log:
        f"{OUT}/logs/{{arm}}_train_{{model}}_{{epoch}}.log",
    params:
        **train_step(lambda w: train_settings(w.model, w.epoch, arm_seed(w.arm))),


use rule train_arm as train_arm_last with:
    output:
        checkpoint=directory(f"{OUT}/arms/{{arm}}/checkpoints/{{model}}/epoch_{{epoch}}"),
        optimizer_out=directory(f"{OUT}/arms/{{arm}}/optimizer/{{model}}/epoch_{{epoch}}"),
    wildcard_constraints:
        model=one_of(TRAINED),
        epoch=one_of([str(LAST)] if LAST else []),
