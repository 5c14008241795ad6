for figure, table in DRAWN_FROM.items():

    rule:
        name:
            f"plot_{figure}"
        input:
            table=f"{OUT}/tables/{table}.tsv",
        output:
            pdf=f"{OUT}/figures/{figure}.pdf",
            png=report(
                f"{OUT}/figures/{figure}.png",
                caption=f"../../report/{figure}.rst",
                category="Figures",
            ),
        log:
            f"{OUT}/logs/plot_{figure}.log",
        conda:
            "../../../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=growing(2000),
            runtime=growing(10),
        params:
            **step("studies.first_names.report:draw_figure"),
        shell:
            "{params.command} --log {log:q}"
