"""What can be checked of the GPU code with no GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long


def run_python(*arguments, **variables):
    command, environment = [sys.executable, *arguments], os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_pretend_gpus_give_the_cpus_results(tmp_path):
    checks = Path(__file__).with_name("checks.py")
    run_python("-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}", checks)


@pytest.mark.parametrize("start", ["choose_device()", "start_accelerator(EpochSettings())"])
def test_float32_products_stay_exact_whatever_the_environment_says(start):
    code = f"""
import torch
from namesake.hardware import describe_environment
from namesake.models.local.devices import choose_device
from namesake.settings import EpochSettings
from namesake.training.trainer import start_accelerator
print(describe_environment()["tf32"])
{start}
print(describe_environment()["tf32"], torch.backends.cudnn.allow_tf32)
"""
    printed = run_python("-c", code, TORCH_ALLOW_TF32_CUBLAS_OVERRIDE="1")
    assert printed.split() == ["True", "False", "False"]
