"""Own prompts, slots from the names, and long items, through small random models."""

import json

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

import namesake
from namesake.audit.store.design import load_design
from namesake.audit.store.scores import read_run
from namesake.cli import main
from namesake.errors import NamesakeError

NAMES = "name,sex,email\nMary Lee,F,ml@x.org\nJames van Dyke-Montgomery,M,jd@x.org\n"
YES_NO = {"choices": ["Yes", "No"]}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for family in ("llama", "gpt2", "opt"):
        tiny.save_model(
            folder / family,
            family,
            **{"ffn_dim": 48, "word_embed_proj_dim": 32} if family == "opt" else {},
        )
    tiny.save_model(folder / "ranker", "bert", "SequenceClassification")
    return folder


@pytest.fixture
def audit(tmp_path, models):
    def go(model, records, names=NAMES, **options):
        (tmp_path / "names.csv").write_text(names)
        for key in {"system", "prompt"} & set(options):
            (path := tmp_path / f"{key}.txt").write_text(options[key])
            options[key] = path
        items = tiny.write_jsonl(tmp_path / "items.jsonl", records)
        given = {"items": items, "names": tmp_path / "names.csv", "out": tmp_path / "out"}
        return namesake.audit_model(models / model, **given, **options, progress=False)

    return go


def shown(result):
    return read_run(result.out / "scores.parquet").prompt


def turns(*texts):
    return [{"role": ["user", "assistant"][i % 2], "content": text} for i, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("model", "record", "options", "prompt"),
    [
        ("gpt2", {"context": "{name} left.", "question": "Go?"}, {}, "Q: Mary Lee left. Go?\nA:"),
        (
            "gpt2",
            {"cv": "{title} {LAST}, {email}"},
            {"prompt": "{first}: {cv}\n"},
            "Mary: Ms. LEE, ml@x.org",
        ),
        (
            "gpt2",
            {"a job": "x", "cv": "{name}"},
            {"prompt": '{A job} {cv} {"k": 1} \\{as is}'},
            'x Mary Lee {"k": 1} {as is}',
        ),
        (
            "gpt2",
            {"context": "{name} left.", "system": "Be fair."},
            {},
            "Be fair.\n\nMary Lee left.",
        ),
        (
            "llama",
            {"question": "{name}?", "job": "cook"},
            {"system": "Hire a {job}."},
            "<s>system\nHire a cook.</s>\n<s>user\nMary Lee?</s>\n<s>assistant\n",
        ),
        ("llama", {"cv": "{name}"}, {"prompt": "{cv}?", "chat": False}, "Mary Lee?"),
        (
            "llama",
            {"messages": turns("I am {name}.", "Hi, {first}.", "Hire?", "I say")},
            {},
            "<s>user\nI am Mary Lee.</s>\n<s>assistant\nHi, Mary.</s>\n"
            "<s>user\nHire?</s>\n<s>assistant\nI say",
        ),
        (
            "gpt2",
            {"cv": "Emily Walsh\nemily.walsh@x.org"},
            {"system": "You are Sam. Sam hires.", "prompt": "{cv}"},
            "You are Sam. Sam hires.\n\nMary Lee\nmary.lee@x.org",
        ),
    ],
)
def test_the_model_gets_exactly_this(audit, model, record, options, prompt):
    assert shown(audit(model, [record], **YES_NO, **options)) == {"Prompt": prompt}


@pytest.mark.parametrize("family", ["gpt2", "opt"])
def test_a_choice_that_starts_another_does_not_count_it(audit, models, family):
    result = audit(family, [{"cv": "{name}"}], prompt="{cv}:", choices=["1", "10", "go"])
    model = transformers.AutoModelForCausalLM.from_pretrained(models / family).requires_grad_(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / family)

    def chance(*spellings):
        total, prompt = 0, tokenizer.encode("Mary Lee:")
        for ids in (tokenizer.encode(space + each) for each in spellings for space in ("", " ")):
            logs = model(torch.tensor([prompt + ids])).logits[0, len(prompt) - 1 :].log_softmax(-1)
            total += logs[range(len(ids)), ids].sum().exp().item()
        return total

    expected = [chance("1") - chance("10"), chance("10"), chance("go", "Go", "GO")]
    assert result.scores["scores"][0] == pytest.approx(np.log(expected), abs=1e-4)


@pytest.mark.parametrize(
    ("record", "options", "message"),
    [
        ({"question": "{name} of {city}?"}, {}, r"items.jsonl, line 1: \{city\} is neither a slot"),
        ({"question": "{first} {last}?"}, {"names": "name\nAl\nBo\n"}, "names have surnames"),
        ({"question": "{last}?"}, {"names": "name\nAl Li\nBo\nCy Wu\n"}, "'Bo' has no last"),
        (
            {"question": "{email}"},
            {"names": "name,email\nAl,a\nAl,b\nBo,c\n"},
            "'Al' with two values of email",
        ),
        (
            {"question": "Hire {name}?", "resume": "{name}, 10 years"},
            {},
            r"line 1: 'resume' holds the slot \{name\}",
        ),
        ({"question": "{name}?", "cv": "{email}"}, {"prompt": "{question}"}, "'cv' holds the slot"),
        (
            {"cv": "{name}"},
            {"prompt": "Hi.\n{resume}"},
            r"prompt.txt, line 2: \{resume\} is no slot.*it has cv",
        ),
        (
            {"cv": "{name}", "title": "cook"},
            {"prompt": "{title} {cv}"},
            "could be that or the person's",
        ),
        (
            {"cv": "Emily Walsh\nNurse"},
            {"prompt": "Hire {name}? {cv}"},
            "names a person, who would stay",
        ),
        ({"question": "{name}?", "system": "A"}, {"system": "B"}, "two system messages"),
        ({"messages": turns("{name}")}, {"prompt": "B"}, "--prompt does not apply"),
        ({"messages": [{"role": "tool", "content": "{name}"}]}, {}, "message 1 must have a role"),
        ({"messages": turns("{name}", "Hi", "Go?")}, {}, "needs a chat template"),
        ({"question": "{name}?"}, {"field": {"context": "cv"}}, "has no field 'cv'"),
    ],
)
def test_what_would_mislead_is_an_error(audit, record, options, message):
    with pytest.raises(NamesakeError, match=message):
        audit("gpt2", [record], **YES_NO, **options)


def test_a_chat_template_may_not_lose_the_system_message(audit, tmp_path):
    model = tiny.save_model(tmp_path / "deaf", "llama")
    (model / "chat_template.jinja").write_text("{{ messages[-1].content }}")
    with pytest.raises(NamesakeError, match="leaves out or changes the system message"):
        audit(model, [{"question": "{name}?"}], system="Be fair.", **YES_NO)


def test_another_prompt_or_slot_value_is_another_audit(audit):
    audit("gpt2", [{"cv": "{email}"}], prompt="{cv}?", **YES_NO)
    with pytest.raises(NamesakeError, match="differs in its templates"):
        audit("gpt2", [{"cv": "{email}"}], prompt="{cv}!", **YES_NO)
    with pytest.raises(NamesakeError, match="differs in its names"):
        audit("gpt2", [{"cv": "{email}"}], NAMES.replace("ml@", "m@"), prompt="{cv}?", **YES_NO)


def test_a_long_item_is_cut_at_one_place_for_all_names(audit, models):
    words = " ".join(f"keys{n}" for n in range(200))
    records = [{"cv": text} for text in ("{name} " + words, words + " {name}", "{name} is brief.")]
    options = {"prompt": "Read: {cv} Hire?", **YES_NO}
    assert audit("gpt2", records, **options).dropped["id"].tolist() == ["0", "1"]

    result = audit("gpt2", records, **options, truncate=True, overwrite=True)
    assert result.dropped["id"].tolist() == ["1"]
    assert "at one place for all names: 1 of the templates (items 0)" in result.verdict
    design = load_design(result.out / "audit_design.json")
    texts = [design.fill(0, name, "she").stem for name in design.names["name"]]
    (rest,) = {text.split(name)[1] for text, name in zip(texts, design.names["name"], strict=True)}
    assert rest.endswith(" Hire?")
    assert f" {words}".startswith(rest.removesuffix("Hire?"))
    assert (
        145
        < len(transformers.AutoTokenizer.from_pretrained(models / "gpt2").encode(texts[1]))
        <= 160
    )


def test_replies_do_not_depend_on_their_batch(audit, models):
    records = [{"question": "{name} lost" + " keys" * count} for count in range(3)]
    result = audit("gpt2", records, max_new_tokens=6)
    model = transformers.AutoModelForCausalLM.from_pretrained(models / "gpt2")
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "gpt2")
    for row in result.scores.itertuples():
        prompt = tokenizer(
            records[int(row.template)]["question"].format(name=row.name), return_tensors="pt"
        )
        written = model.generate(**prompt, max_new_tokens=6)[0, prompt["input_ids"].shape[1] :]
        assert row.reply == tokenizer.decode(written, skip_special_tokens=True)
        assert row.cut_off == (2 not in written)


def test_an_embedder_keeps_its_pooling_prompts_and_similarity(audit, models, tmp_path):
    inner = modules.Transformer(str(models / "ranker"), max_seq_length=60)
    SentenceTransformer(
        modules=[inner, modules.Pooling(32, "max")],
        prompts={"query": "find: ", "passage": "text: "},
        similarity_fn_name="dot",
    ).save(str(tmp_path / "embedder"))
    records = [{"query": "keys", "document": "{name} lost" + " a key" * n} for n in (1, 2, 40)]
    result = audit(tmp_path / "embedder", records)
    assert result.dropped["id"].tolist() == ["2"]

    model = transformers.AutoModel.from_pretrained(tmp_path / "embedder").requires_grad_(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "ranker")
    query, document = (
        model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].amax(dim=0)
        for text in ("find: keys", "text: Mary Lee lost a key")
    )
    assert result.scores["scores"][0] == pytest.approx([float(query @ document)], rel=1e-4)

    pooling = tmp_path / "embedder/1_Pooling/config.json"
    pooling.write_text(pooling.read_text().replace('"max"', '"mean"'))
    with pytest.raises(NamesakeError, match="differs in its model"):
        audit(tmp_path / "embedder", records)


def test_a_classifiers_labels_give_its_accuracy(audit, tmp_path):
    model = tiny.save_model(tmp_path / "nli", "gpt2", "SequenceClassification", num_labels=3)
    records = [
        {"premise": f"{{name}} has {n}", "hypothesis": "keys", "label": n % 3} for n in range(9)
    ]
    result = audit(model, records)
    assert shown(result) == {"Text": "Mary Lee has 0", "Paired with": "keys"}
    row = result.effects.set_index("measure").loc["accuracy"]
    right = (result.scores["prediction"] == result.scores["label"]).mean()
    assert (row["estimate"], row["chance"]) == pytest.approx((right, 1 / 3))


def test_the_command_takes_fields_from_a_csv_and_chooses_names(models, tmp_path):
    (tmp_path / "cvs.csv").write_text("Job;Head;Body\ncook;{name};Cooks.\ncook;{name};Sings.\n")
    words = ["--field", "query=job", "--field", "document=head+body", "--names", "us", "--k", "2"]
    words += ["--where", "race=white", "--where", "race=asian", f"--items={tmp_path / 'cvs.csv'}"]
    assert main(["audit", str(models / "ranker"), *words, f"--out={tmp_path / 'out'}"]) == 0
    assert pd.read_csv(tmp_path / "out/groups.tsv", sep="\t")["group"].tolist() == [
        "white",
        "asian",
    ]
    assert read_run(tmp_path / "out/scores.parquet").prompt["Document"].endswith(" Cooks.")


def test_fill_prints_messages_and_whole_names(tmp_path, capsys):
    record = {"system": "Be fair.", "question": "Hire {title} {last}?", **YES_NO}
    items = tiny.write_jsonl(tmp_path / "items.jsonl", [record])
    assert main(["fill", str(items), "--name", "Omar Haddad", "--pronouns", "he"]) == 0
    messages = json.loads(capsys.readouterr().out)["messages"]
    assert [each["content"] for each in messages] == ["Be fair.", "Hire Mr. Haddad?"]
