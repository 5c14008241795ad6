"""The study fine-tunes any decoder."""

import pandas as pd
import project
import pytest
import tiny
from stock import scores_of
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from namesake.storage.manifest import read_manifest


@pytest.mark.parametrize(
    "source", ["gemma", pytest.param("HuggingFaceTB/SmolLM2-135M-Instruct", marks=tiny.slow)]
)
def test_a_decoder_is_trained_scored_and_looked_into(tmp_path, source):
    folder = project.copy_checkout(tmp_path)
    project.write_tiny_inputs(folder)
    tiny.save_model(folder / "gemma", "gemma2", sliding_window=6)
    config = project.write_tiny_config(
        folder,
        models=[{"source": source, "name": "it"}],
        templates={"limit": 8},
        training={"epochs": 1, "batch_size": 16, "learning_rate": 1e-4},
        analyses=["contextualisation", "neurons", "location"],
        location={"swaps": 2},
    )
    project.run_warm(folder, *config)

    out = folder / "results/tiny"
    (checkpoint,) = (file.parent for file in out.glob("**/epoch_1/checkpoint.json"))
    assert read_manifest(checkpoint, "checkpoint")["train_loss"] > 0
    model = AutoModelForSequenceClassification.from_pretrained(checkpoint)
    tokenizer, item = AutoTokenizer.from_pretrained(checkpoint), tiny.ITEMS[0]
    inputs = (tokenizer(f"{item.stem} {choice}", return_tensors="pt") for choice in item.choices)
    expected = [model(**each).logits.item() for each in inputs]
    assert scores_of(checkpoint, [item]) == pytest.approx(expected, abs=1e-3)
    assert set(pd.read_csv(out / "tables/direct_agreement.tsv", sep="\t")["epoch"]) == {0, 1}
    left_out = (out / "report.html").read_text().count("its architecture, gemma2, is none of")
    assert left_out == (source == "gemma")  # neurons
    assert len(pd.read_csv(out / "tables/location.tsv", sep="\t")) > 0
