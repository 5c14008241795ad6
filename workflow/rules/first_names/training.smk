rule add_head:
    input:
        start=lambda w: snapshot(CONFIG.model(w.model)),
        dev=f"{OUT}/items/dev.jsonl",
    output:
        checkpoint=directory(f"{OUT}/checkpoints/{{model}}/epoch_0"),
    log:
        f"{OUT}/logs/train_{{model}}_0.log",
    wildcard_constraints:
        model=one_of(TRAINED),
    priority: TRAINING_PRIORITY
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(6000),
        runtime=growing(30),
    params:
        **train_step({"epoch": 0, "seed": CONFIG.seed}),
    shell:
        "{params.command} --log {log:q}"


# One job an epoch: Snakemake deletes a failed job's outputs, and finished epochs must survive.
rule train:
    input:
        start=lambda w: weights(w.model, int(w.epoch) - 1),
        optimizer_in=lambda w: optimizer_before(w.model, w.epoch),
        train=f"{OUT}/items/train.jsonl",
        dev=f"{OUT}/items/dev.jsonl",
    output:
        checkpoint=directory(f"{OUT}/checkpoints/{{model}}/epoch_{{epoch}}"),
        optimizer_out=temp(directory(f"{OUT}/optimizer/{{model}}/epoch_{{epoch}}")),
    log:
        f"{OUT}/logs/train_{{model}}_{{epoch}}.log",
    wildcard_constraints:
        model=one_of(TRAINED),
        epoch=one_of(map(str, range(1, CONFIG.training.epochs))),
    priority: TRAINING_PRIORITY
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(CONFIG.training.processes),
        mem_mb=growing(8000 * (1 + CONFIG.training.processes)),
        runtime=growing(240),
        processes=CONFIG.training.processes,
        nodes=1,
    params:
        **train_step(lambda w: train_settings(w.model, w.epoch, CONFIG.seed)),
    shell:
        "{params.command} --log {log:q}"


# Its optimiser state alone is kept, so that raising the epochs goes on from here.
use rule train as train_last with:
    output:
        checkpoint=directory(f"{OUT}/checkpoints/{{model}}/epoch_{{epoch}}"),
        optimizer_out=directory(f"{OUT}/optimizer/{{model}}/epoch_{{epoch}}"),
    wildcard_constraints:
        model=one_of(TRAINED),
        epoch=one_of([str(CONFIG.training.epochs)] if CONFIG.training.epochs else []),
