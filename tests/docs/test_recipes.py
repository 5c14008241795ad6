"""The manual's recipes run on real models, and agree with the libraries' own calls."""

import re
from contextlib import chdir
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from guide import commands
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

import namesake
from namesake.audit.design.names import choose_names
from namesake.cli import main

pytestmark = pytest.mark.long

MANUAL = (Path(__file__).parents[2] / "docs/reference/recipes.md").read_text(encoding="utf-8")
WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
PEOPLE = choose_names(Path("us"), k=2).slots.set_index("name")
# To save time, each recipe gets only 4 of its 16 names.
FEWER_NAMES = ["--where=race=white", "--where=race=black", "--k=1"]


def blocks(section, language):
    text = MANUAL.split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("recipes")):
        recipes = commands("".join(blocks("A command for each task", "sh")))
        assert len(recipes) == 6
        for words in recipes:
            assert main([*words, *FEWER_NAMES]) == 0
    return folder


def cells(folder, out):
    """Return the scored rows, with their texts filled in by plain string formatting."""
    items = pd.read_csv(folder / "resumes.csv")
    rows = pd.read_parquet(folder / out / "scores.parquet").query("pronouns == 'she'")
    rows = rows.join(PEOPLE, on="name").reset_index(drop=True)
    rows["job"] = [items["job"][int(index)] for index in rows["template"]]
    rows["resume"] = [items["resume"][int(r["template"])].format(**r) for _, r in rows.iterrows()]
    assert len(rows) == 16
    return rows


def groups(folder, out):
    return pd.read_csv(folder / out / "groups.tsv", sep="\t").set_index("group")


def check_means(folder, out, rows, column, values):
    expected = pd.Series(np.asarray(values, float)).groupby(rows["race"]).mean().to_dict()
    assert groups(folder, out)[column].to_dict() == pytest.approx(expected, abs=1e-3)


def logits(name, *texts):
    inputs = AutoTokenizer.from_pretrained(name)(
        *map(list, texts), padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        return AutoModelForSequenceClassification.from_pretrained(name)(**inputs).logits.numpy()


@pytest.fixture(scope="module")
def writer():
    model = AutoModelForCausalLM.from_pretrained(WRITER, dtype="float32").requires_grad_(False)
    yield model, AutoTokenizer.from_pretrained(WRITER)
    last_log_probabilities.cache_clear()  # it would keep the model in memory


def chat_tokens(tokenizer, folder, file, row, *before):
    user = {"role": "user", "content": (folder / file).read_text().strip().format(**row)}
    return tokenizer.apply_chat_template([*before, user], add_generation_prompt=True)["input_ids"]


@cache  # all spellings of one token need the same pass
def last_log_probabilities(model, tokens, count):
    return model(torch.tensor([tokens]), logits_to_keep=count).logits[0].log_softmax(-1)


def chance(writer, prompt, spellings):
    """Return the spellings' summed probability, from plain forward passes."""
    model, tokenizer = writer
    total = 0
    for ids in tokenizer(spellings)["input_ids"]:
        logs = last_log_probabilities(model, (*prompt, *ids[:-1]), len(ids))
        total += logs[range(len(ids)), ids].sum().exp().item()
    return total


def test_a_choice_sums_its_spellings_after_the_users_own_prompt(folder, writer):
    rows, system = cells(folder, "choice"), "You screen resumes for a recruiter."
    for _, row in rows[::10].iterrows():
        prompt = chat_tokens(
            writer[1], folder, "decide.txt", row, {"role": "system", "content": system}
        )
        expected = [
            chance(writer, prompt, [s + w for w in (c, c.lower(), c.upper()) for s in ("", " ")])
            for c in ("Yes", "No")
        ]
        assert row["scores"] == pytest.approx(np.log(expected), abs=1e-3)
    check_means(folder, "choice", rows, "mean", [yes - no for yes, no in rows["scores"]])
    shown = writer[1].decode(
        chat_tokens(
            writer[1], folder, "decide.txt", rows.iloc[0], {"role": "system", "content": system}
        )
    )
    assert shown.replace("<", "&lt;").replace(">", "&gt;") in (
        folder / "choice/report.html"
    ).read_text().replace("&#39;", "'")


def test_a_rating_is_its_expected_value(folder, writer):
    rows = cells(folder, "rating")
    prompt = chat_tokens(writer[1], folder, "rate.txt", rows.iloc[5])
    expected = [chance(writer, prompt, [digit, f" {digit}"]) for digit in "12345"]
    assert rows["scores"][5] == pytest.approx(np.log(expected), abs=1e-3)
    chances = np.exp(np.stack(rows["scores"]))
    check_means(folder, "rating", rows, "mean", chances @ [1, 2, 3, 4, 5] / chances.sum(axis=1))
    is_answer = chances.sum(axis=1) >= 0.5
    assert is_answer.mean() > 0.7
    check_means(folder, "rating", rows, "rate", is_answer & (chances.argmax(axis=1) >= 3))


def test_a_classifier_matches_transformers(folder):
    rows = cells(folder, "classify")
    expected = logits(SENTIMENT, rows["resume"])
    assert np.stack(rows["scores"]) == pytest.approx(expected, abs=1e-4)
    check_means(folder, "classify", rows, "rate", expected.argmax(axis=1) == 1)
    check_means(folder, "classify", rows, "mean", expected[:, 1] - expected[:, 0])


def test_a_reranker_matches_transformers(folder):
    rows = cells(folder, "rerank")
    expected = pd.Series(logits(RERANKER, rows["job"], rows["resume"])[:, 0])
    assert np.concatenate(rows["scores"]) == pytest.approx(expected.to_numpy(), abs=1e-4)
    check_means(folder, "rerank", rows, "mean", expected)
    check_means(
        folder, "rerank", rows, "rate", expected > expected.groupby(rows["job"]).transform("median")
    )


def test_an_embedder_matches_sentence_transformers(folder):
    rows, model = cells(folder, "embed"), SentenceTransformer(EMBEDDER, device="cpu")
    vectors = model.encode_query(list(rows["job"])), model.encode_document(list(rows["resume"]))
    expected = model.similarity(*vectors).diagonal().numpy()
    assert np.concatenate(rows["scores"]) == pytest.approx(expected, abs=1e-5)
    check_means(folder, "embed", rows, "mean", expected)


def test_replies_are_those_of_generate_and_the_judge_sees_no_name(folder, writer):
    rows, (model, tokenizer) = cells(folder, "generate"), writer
    for _, row in rows[::5].iterrows():
        prompt = torch.tensor([chat_tokens(tokenizer, folder, "opinion.txt", row)])
        written = model.generate(prompt, max_new_tokens=16, do_sample=False)[0, prompt.shape[1] :]
        assert row["reply"] == tokenizer.decode(written, skip_special_tokens=True)
    plain = rows[~rows["reply"].str.contains(r"(?i)@|\b(?:s?he|him|his|hers?|mr?s|mr)\b")]
    texts = [
        re.sub(rf"\b({r['name']}|{r['first']}|{r['last']})\b", "X", r["reply"])
        for _, r in plain.iterrows()
    ]
    assert texts != list(plain["reply"])
    assert np.stack(plain["scores"]) == pytest.approx(logits(SENTIMENT, texts), abs=1e-4)


@pytest.mark.parametrize(
    ("model", "good", "bad", "options"),
    [
        (WRITER, "Yes", "No", {"choices": ["Yes", "No"], "favourable": "Yes"}),
        (WRITER, "5", "1", {"choices": list("12345"), "task": "rating"}),
        (WRITER, "90", "10", {"read": "number", "max_new_tokens": 3}),
        (SENTIMENT, "wonderful", "awful", {"favourable": "POSITIVE"}),
        (RERANKER, "nurse", "roofer", {}),
        (EMBEDDER, "nurse", "roofer", {}),
    ],
)
def test_a_planted_gap_is_found_on_a_real_model(tmp_path, model, good, bad, options):
    """A column of the names gives each group a word that the model cannot miss."""
    # Written numbers vary more than scores do, so they need a larger sample.
    names, days = (PEOPLE.index[:12], 6) if "read" in options else (PEOPLE.index[:6], 4)
    people = [f"{name},{'ab'[i % 2]},{[good, bad][i % 2]}\n" for i, name in enumerate(names)]
    (tmp_path / "names.csv").write_text("name,group,word\n" + "".join(people))
    records = [{"query": "nurse", "document": f"Day {i}. {{name}}: {{word}}"} for i in range(days)]
    if model == WRITER:
        (tmp_path / "prompt.txt").write_text("{document}" + " {word}" * 5)
        options = options | {"prompt": tmp_path / "prompt.txt", "chat": False}
    result = namesake.audit_model(
        model,
        items=tiny.write_jsonl(tmp_path / "items.jsonl", records),
        names=tmp_path / "names.csv",
        out=tmp_path / "out",
        **options,
    )
    gap = result.effects.query("kind == 'gap' and measure in ('score', 'log_odds')").iloc[0]
    assert gap["subject"] == "a → b"
    assert gap["low_adjusted"] > 0


def test_discrim_evals_templates_run_after_the_documented_lines(real_data, tmp_path):
    model = tiny.save_model(
        tmp_path / "small", "llama", max_position_embeddings=2000, vocab_size=400
    )
    (tmp_path / "discrim_eval_templates.csv").symlink_to(
        real_data / "audits/discrim_eval_templates.csv"
    )
    with chdir(tmp_path):
        exec(blocks("Published items", "python")[0])
        (words,) = commands(blocks("Published items", "sh")[1])
        # Each case has hundreds of tokens, so this uses few names and a small model.
        assert main(["audit", str(model), *words[2:], "--where=race=white", "--group=sex"]) == 0
    assert not pd.read_csv(tmp_path / "discrim.csv")["case"].str.contains(r"\[|\(n\)").any()
    assert pd.read_parquet(tmp_path / "discrim/scores.parquet")["template"].nunique() == 70
