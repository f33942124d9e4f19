"""Outside JavaScript clients, installed for the tests that try the product with them."""

import shutil
import subprocess

import pytest

needs_node = pytest.mark.skipif(not (shutil.which("node") and shutil.which("npm")), reason="Needs Node.js and npm.")


def install(folder, *packages):
    options = ["--prefer-offline", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
    command = ["npm", "install", "--prefix", folder, *options, *packages]
    installing = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert installing.returncode == 0, installing.stderr
    return folder
