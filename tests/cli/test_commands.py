import io
import json

import huggingface_hub.constants
import pandas as pd
import pytest
import tiny

from namesake.bench import stand_ins
from namesake.cli import main, workflow
from namesake.downloads import download
from namesake.home import DEMO_NAMES, WORKFLOW


def test_names_prints_the_four_lists(capsys):
    assert main(["names", str(DEMO_NAMES), "--k", "2"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == ["list\tname\tsex\tcount", "most\tMary\tF\t4125904"]
    assert len(lines) == 9


def test_fill_keeps_field_names_and_reports_what_it_drops(tmp_path, capsys):
    choices = {"answerA": "thank Sam", "answerB": "rest", "answerC": "run", "correct": "B"}
    records = [
        {"context": "It rained all day.", "question": "What next?", **choices},
        {"context": "Robin said that she was tired.", "question": "Why did Robin sit?", **choices}
        | {"answerA": "nap"},
    ]
    items = tiny.write_jsonl(tmp_path / "items.jsonl", records)
    assert main(["fill", str(items), "--name", "José", "--pronouns", "he"]) == 0
    out, err = capsys.readouterr()
    changed = {"context": "José said that he was tired.", "question": "Why did José sit?", "id": 1}
    assert json.loads(out) == records[1] | changed
    assert err.startswith("dropped 0: no_")


def test_bad_input_is_one_line_and_status_2(tmp_path, capsys):
    assert main(["names", str(tmp_path / "none.zip")]) == 2
    assert capsys.readouterr().err.startswith(f"error: {tmp_path}/none.zip: ")


def test_run_finds_packaged_files_unless_the_folder_has_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = workflow.command(["--configfile", "config/paper.yaml"])
    assert words[-3:] == ["--cores=all", "--configfile", str(WORKFLOW / "config/paper.yaml")]
    (tmp_path / "config").mkdir()
    (tmp_path / "config/paper.yaml").touch()
    assert workflow.command(["-c2", "--configfile=config/paper.yaml"])[-3:] == [
        f"--snakefile={WORKFLOW / 'Snakefile'}",
        "-c2",
        "--configfile=config/paper.yaml",
    ]


@pytest.mark.parametrize("case", ["gpt2", "roberta-base", "SmolLM2-135M-Instruct-likelihood"])
@pytest.mark.long
def test_the_benchmark_compares_equal_scores_without_a_hub(
    tmp_path, capsys, caplog, monkeypatch, case
):
    small = {"hidden_size": 36, "num_hidden_layers": 2, "num_attention_heads": 3, "vocab_size": 300}
    monkeypatch.setattr(stand_ins, "_SIZES", dict.fromkeys(stand_ins._SIZES, small))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(download, "FIRST_PAUSE", 0)
    options = ["--repeats=1", "--k=1", "--templates=3", "--cases", case]
    assert main(["bench", "scoring", *options]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")
    assert list(table)[:4] == ["case", "baseline", "speedup", "max_abs_diff"]
    assert table["baseline"].tolist() == ["one-item loop", "padded batches"]
    assert table["max_abs_diff"].max() < 1e-4
    assert set(table["weights"]) == {"random"}
    assert "rules alone" in caplog.text
