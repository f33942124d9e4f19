import os
import shutil
import subprocess

import pytest

from tests.manual.pages import first_block


@pytest.mark.skipif(not all(map(shutil.which, ("bash", "curl", "jq"))), reason="needs bash, curl and jq")
def test_the_first_calls_place_one_order_though_they_are_pasted_twice(demo, server):
    script = first_block("integrators/api.md", "sh")
    variables = {"PATH": os.environ["PATH"], "URL": server.url, "USERNAME": demo.username, "PASSWORD": demo.password}
    shell = ["bash", "-e", "-o", "pipefail", "-c", script * 2]
    printed = subprocess.run(shell, env=variables, capture_output=True, text=True, check=True).stdout.splitlines()
    assert '"Total":"19.00"' in printed[0]
    assert printed[1:] == ["[[63]]", printed[0], "[[63]]"]
