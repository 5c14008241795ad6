import json
import os
import subprocess
import sys

import pytest
import torch

from namesake.errors import NamesakeError
from namesake.jobs import launch
from namesake.jobs.gpus import check_gpus, gpu_resources, gpus_asked


@pytest.mark.parametrize(
    ("resources", "count"),
    [
        ({}, 0),
        ({"gpu": 2}, 2),
        ({"gres": "gpu"}, 1),
        ({"gpu": 0, "gres": "gpu:4"}, 4),
        ({"gres": "gpu:v100"}, 1),
        ({"gres": "gpu:2080ti:3"}, 3),
        ({"gres": "lscratch:10,gpu:a100_1g.5gb:2"}, 2),
        ({"gres": "gpumem:20G"}, 0),
    ],
)
def test_gpus_are_counted_however_they_are_asked_for(resources, count):
    assert gpus_asked(resources) == count


def test_gres_takes_the_place_of_gpus():
    assert gpu_resources(2, None) == {"gpu": 2}
    for count in (2, lambda wildcards: 2):
        asked = {key: value(None) for key, value in gpu_resources(count, "gpu:v100").items()}
        assert asked == {"gres": "gpu:v100:2"}


@pytest.mark.parametrize(
    ("cuda", "cards", "conda", "message"),
    [
        (None, 0, True, "built for the CPU. Delete the conda environment .*CONDA_OVERRIDE_CUDA"),
        (None, 0, False, "built for the CPU. Install a build"),
        ("13.0", 1, True, "asked for 2 GPUs, but it sees 1. Choose a partition"),
        ("13.0", 2, True, r"cannot use them \(no kernel image\).*12.9 for a V100"),
    ],
)
def test_each_lack_has_its_remedy(monkeypatch, tmp_path, cuda, cards, conda, message):
    def fail(*_, **__):
        raise RuntimeError("no kernel image\nand much advice")

    (tmp_path / ("conda-meta" if conda else "lib")).mkdir()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(NamesakeError, match=f"{message}.*use_gpu=false"):
        check_gpus(2)


@pytest.mark.long
@pytest.mark.skipif(torch.cuda.is_available(), reason="the job would get this GPU")
@pytest.mark.parametrize(
    ("scheduled", "visible", "stops"), [(True, "", True), (False, "0", True), (False, "", False)]
)
def test_a_job_stops_unless_it_is_local_on_a_machine_with_no_gpu(
    tmp_path, scheduled, visible, stops
):
    words = [launch.__file__, "seeding:derive_seed", "--log", tmp_path / "log", "--gpus=1"]
    job = subprocess.run(
        [sys.executable, "-P", *words, *([] if scheduled else ["--gpu-locks", tmp_path])],
        input=json.dumps({}),
        text=True,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": visible},
    )
    assert job.returncode == stops
    assert ("asked for 1 GPU" in (tmp_path / "log").read_text()) == stops
