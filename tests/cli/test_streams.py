"""The program under a script that closes its streams."""

import json
import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_json_stays_pure_with_standard_error_closed(samples):
    program = [sys.executable, "-m", "stereoface", "measure", "--points", "--json"]
    inputs = [samples / "faces/p000/0_upper.jpg", "gone.png", "--rig", samples / "rig.yaml"]
    closing = ["sh", "-c", '"$@" 2>&- <&-', "sh"]
    done = subprocess.run([*closing, *program, *inputs], stdout=subprocess.PIPE)
    codes = [json.loads(line).get("code") for line in done.stdout.splitlines()]
    assert (done.returncode, codes) == (1, [None, "not_found"])
