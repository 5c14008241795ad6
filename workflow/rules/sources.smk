# Downloads run where Snakemake does, since compute nodes are often offline. Their content is
# pinned or recorded, so a new address does not fetch them again.

SOURCES = {"socialiqa": CONFIG.sources.socialiqa, "ssa": CONFIG.sources.ssa, **CONFIG.sources.files}


rule fetch_data:
    output:
        folder=directory("resources/downloads/{name}"),
    log:
        "resources/logs/fetch_{name}.log",
    wildcard_constraints:
        name=one_of(SOURCES),
    localrule: True
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        **step(
            "jobs.downloads:download_data",
            untracked=lambda w: {
                "name": w.name,
                "source": SOURCES[w.name].model_dump(),
                "mirror": CONFIG.mirror,
            },
            version="download",
        ),
        pin=lambda w: SOURCES[w.name].records_sha256,
    shell:
        "{params.command} --log {log:q}"


rule fetch_model:
    input:
        lambda w: local_files(PRETRAINED[w.snapshot]),
    output:
        folder=directory("resources/models/{snapshot}"),
    log:
        "resources/logs/fetch_{snapshot}.log",
    wildcard_constraints:
        snapshot=one_of(PRETRAINED),
    localrule: True
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        **step(
            "jobs.downloads:download_model",
            lambda w: PRETRAINED[w.snapshot].model_dump(include={"source", "revision", "adapter"}),
            untracked={"mirror": CONFIG.mirror},
            version="download",
        ),
    shell:
        "{params.command} --log {log:q}"
