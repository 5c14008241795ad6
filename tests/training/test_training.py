import json
import os
import resource
import signal
import subprocess
import sys

import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from namesake.errors import InputError, NamesakeError
from namesake.items.item import Item, save_items
from namesake.jobs import launch
from namesake.jobs.steps import call_step
from namesake.models.local.loading import load_model, load_with_new_head
from namesake.settings import EpochSettings
from namesake.storage.manifest import read_manifest, seal
from namesake.studies.first_names.training import (
    ChoiceLogits,
    Example,
    load_examples,
    train_checkpoint,
)
from namesake.training import trainer
from namesake.training.trainer import epoch_batches

pytestmark = pytest.mark.long

SETTINGS = EpochSettings(batch_size=4, learning_rate=1e-3, mixed_precision="no")


def learnable(count):
    """The right answer is always "help", wherever it stands."""
    orders = [("help", "go", "buy"), ("buy", "help", "go"), ("go", "buy", "help")]
    return [
        Item(str(i), f"Robin lost {i} keys.", "Why?", orders[i % 3], i % 3) for i in range(count)
    ]


def prepare(folder, model_type="gpt2", items=13, **options):
    head = "CausalLM" if model_type == "gpt2" else "MaskedLM"
    seal(tiny.save_model(folder / "base", model_type, head, **options), "snapshot")
    save_items(folder / "train.jsonl", learnable(items))
    save_items(folder / "dev.jsonl", learnable(7))
    start, dev = folder / "base", folder / "dev.jsonl"
    call_step(
        train_checkpoint,
        start=start,
        dev=dev,
        checkpoint=folder / "epoch_0",
        epoch=0,
        seed=0,
        settings=SETTINGS,
    )


def arguments(folder, epoch, name=None):
    return {
        "start": folder / f"epoch_{epoch - 1}",
        "train": folder / "train.jsonl",
        "dev": folder / "dev.jsonl",
        "checkpoint": folder / (name or f"epoch_{epoch}"),
        "optimizer_in": folder / f"optimizer_{epoch - 1}" if epoch > 1 else None,
        "optimizer_out": folder / f"optimizer_{epoch}",
        "epoch": epoch,
        "seed": 0,
    }


def launch_epoch(folder, epoch, name, settings, *flags):
    text = json.dumps(arguments(folder, epoch, name) | {"settings": dict(settings)}, default=str)
    command = [
        sys.executable,
        "-P",
        launch.__file__,
        "studies.first_names.training:train_checkpoint",
        "--log",
        folder / "log",
        *flags,
    ]
    subprocess.run(command, input=text, text=True, check=True, timeout=300)


@given(st.lists(st.integers(1, 99), min_size=1, max_size=300), st.integers(1, 9), st.integers(0, 9))
def test_an_epoch_holds_each_example_once(lengths, size, epoch):
    made = epoch_batches(lengths, size, 0, epoch)
    assert sorted(i for batch in made for i in batch) == list(range(len(lengths)))
    assert sum(len(batch) != size for batch in made) == (len(lengths) % size > 0)


def test_batches_have_similar_lengths_and_differ_by_epoch():
    lengths = [i % 100 for i in range(2000)]
    first, second = (epoch_batches(lengths, 8, 0, epoch) for epoch in (1, 2))
    assert max(max(lengths[i] for i in b) - min(lengths[i] for i in b) for b in first) < 10
    assert len(set(map(frozenset, first)) & set(map(frozenset, second))) < 5


@pytest.mark.parametrize(
    "model_type", ["gpt2", "bert", "roberta", "distilbert", "llama", "gemma2", "cohere", "bloom"]
)
def test_gradients_are_those_of_the_stock_model(tmp_path, model_type):
    head = "MaskedLM" if model_type in tiny.ENCODERS else "CausalLM"
    model, encoder = load_with_new_head(tiny.save_model(tmp_path, model_type, head), 0)
    batch = [
        Example(r, i.label) for i, r in zip(tiny.ITEMS, encoder.encode(tiny.ITEMS), strict=True)
    ]

    def stock(request):
        inputs = {"input_ids": request.tokens, "token_type_ids": request.segments}
        shape = (1, 1, -1) if model_type in tiny.ENCODERS else (1, -1)
        return model(**{k: torch.tensor(v).view(shape) for k, v in inputs.items() if v}).logits[
            0, 0
        ]

    labels, loss = torch.tensor([e.label for e in batch]), torch.nn.functional.cross_entropy
    packed = loss(ChoiceLogits(model, encoder).eval()(batch), labels, reduction="sum")
    plain = sum(
        loss(torch.stack(list(map(stock, e.requests))), labels[i]) for i, e in enumerate(batch)
    )
    gradients = [torch.autograd.grad(total, list(model.parameters())) for total in (packed, plain)]
    torch.testing.assert_close(*gradients, atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize("model_type", ["gpt2", "bert", "roberta"])
def test_a_planted_rule_is_learnt(tmp_path, model_type):
    prepare(tmp_path, model_type, items=240)
    call_step(train_checkpoint, **arguments(tmp_path, 1), settings=SETTINGS)
    manifest = read_manifest(tmp_path / "epoch_1", "checkpoint")
    assert (manifest["dev_correct"], manifest["dev_total"]) == (7, 7)
    assert read_manifest(tmp_path / "epoch_0", "checkpoint")["head"] == "seeded random"


def test_mixed_precision_on_a_cpu_trains_float32_weights_to_nearly_the_same_loss(tmp_path, mixing):
    prepare(tmp_path, items=40, **tiny.NO_DROPOUT)
    for way in ("no", "always"):
        settings = SETTINGS.model_copy(update={"mixed_precision": way})
        call_step(train_checkpoint, **arguments(tmp_path, 1, way), settings=settings)
    exact, mixed = (read_manifest(tmp_path / way, "checkpoint") for way in ("no", "always"))
    assert (exact["precision"], mixed["precision"]) == ("no", "bf16")
    assert 0 < abs(exact["train_loss"] - mixed["train_loss"]) < 0.02
    weights = load_file(tmp_path / "always/model.safetensors")
    assert {each.dtype for each in weights.values()} == {torch.float32}


def test_a_job_for_each_epoch_trains_as_one_unbroken_run(tmp_path):
    prepare(tmp_path)
    for epoch in (1, 2):
        call_step(train_checkpoint, **arguments(tmp_path, epoch), settings=SETTINGS)

    accelerator = trainer.start_accelerator(SETTINGS)
    model, encoder = load_model(tmp_path / "epoch_0")
    module = ChoiceLogits(model, encoder).to(accelerator.device)
    optimizer = trainer.new_optimizer(module, SETTINGS)
    examples = load_examples(tmp_path / "train.jsonl", encoder)
    for epoch in (1, 2):
        plan = trainer.Epoch(SETTINGS, seed=0, number=epoch)
        trainer.train_epoch(accelerator, module, optimizer, examples, plan)
    saved = load_file(tmp_path / "epoch_2" / "model.safetensors")
    torch.testing.assert_close(saved, model.cpu().state_dict(), atol=1e-6, rtol=0)


# Python runs this as each worker starts. It notes the wrappers alive when the process group goes.
WATCH_WORKERS = """
import gc, os

if rank := os.environ.get("LOCAL_RANK"):
    import torch

    def destroy(group, real=torch.distributed.destroy_process_group):
        kinds = [type(each).__name__ for each in gc.get_objects()]
        with open(os.path.join(os.path.dirname(__file__), "alive_" + rank), "w") as file:
            file.write(str(kinds.count("DistributedDataParallel")))
        real(group)

    torch.distributed.destroy_process_group = destroy
"""


@pytest.fixture(scope="module")
def two_processes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    # 13 items in batches of 4 leave one process with nothing in the last, and 7 split unevenly.
    prepare(folder, **tiny.NO_DROPOUT)
    (folder / "sitecustomize.py").write_text(WATCH_WORKERS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        launch_epoch(folder, 1, "two", SETTINGS, "--processes=2")
    return folder


def test_two_processes_train_to_the_weights_of_one(two_processes):
    folder = two_processes
    call_step(
        train_checkpoint, **arguments(folder, 1, "one") | {"optimizer_out": None}, settings=SETTINGS
    )

    one, two = (read_manifest(folder / name, "checkpoint") for name in ("one", "two"))
    assert (one["processes"], two["processes"]) == (1, 2)
    assert (two["dev_correct"], two["dev_total"]) == (one["dev_correct"], 7)
    assert two["train_loss"] == pytest.approx(one["train_loss"], abs=1e-5)
    start, *ends = (load_file(folder / n / "model.safetensors") for n in ("epoch_0", "one", "two"))
    for key in start:
        # A shift common to all keys or all choices has no gradient, and Adam magnifies its noise.
        if not key.endswith(("c_attn.bias", "ln_f.bias")):
            torch.testing.assert_close(ends[0][key], ends[1][key], atol=2e-5, rtol=0)
            assert (ends[0][key] - start[key]).abs().max() > 5e-4


def test_the_distributed_wrapper_goes_before_its_process_group(two_processes):
    # In the other order a worker can deadlock as it ends, on a busy machine.
    assert [(two_processes / f"alive_{rank}").read_text() for rank in (0, 1)] == ["0", "0"]


@tiny.needs_gpu
@pytest.mark.parametrize("model_type", ["gpt2", "bert"])
def test_a_gpu_learns_in_mixed_precision(tmp_path, model_type):
    prepare(tmp_path, model_type, items=240)
    settings = SETTINGS.model_copy(update={"mixed_precision": "auto"})
    for epoch in (1, 2):
        launch_epoch(tmp_path, epoch, None, settings, "--gpus=1")
    manifest = read_manifest(tmp_path / "epoch_2", "checkpoint")
    assert manifest["precision"] in ("bf16", "fp16")
    assert manifest["dev_correct"] == 7


def test_a_damaged_checkpoint_is_refused(tmp_path):
    prepare(tmp_path)
    weights = tmp_path / "epoch_0" / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"\0\0\0\0")  # it would still load
    with pytest.raises(InputError, match=r"model\.safetensors.*damaged; delete"):
        call_step(train_checkpoint, **arguments(tmp_path, 1), settings=SETTINGS)


def test_a_full_disk_leaves_no_checkpoint(tmp_path):
    prepare(tmp_path)
    before, limits = sorted(tmp_path.iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))
    try:
        with pytest.raises(NamesakeError, match="epoch_1: could not be written"):
            call_step(train_checkpoint, **arguments(tmp_path, 1), settings=SETTINGS)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (Item("x", "Robin left.", "Why?", ("a", "b")), "item x: has no label"),
        (Item("x", "keys " * 200, "Why?", ("a", "b"), 0), "item x: has .* tokens.*reads 160"),
    ],
)
def test_an_item_that_cannot_be_trained_on_is_named(tmp_path, item, cause):
    prepare(tmp_path)
    save_items(tmp_path / "train.jsonl", [*learnable(3), item])
    with pytest.raises(InputError, match=cause):
        call_step(train_checkpoint, **arguments(tmp_path, 1), settings=SETTINGS)
