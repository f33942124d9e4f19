import os
import re
import shutil
import subprocess

import pytest

from tests.support.composer import restock, to_card
from tests.support.program import PROJECT


@pytest.mark.skipif(not all(map(shutil.which, ("bash", "curl", "jq"))), reason="needs bash, curl and jq")
def test_the_curl_session_works_as_written(cast, model, server, worker):
    script = re.search(r"```sh\n(.*?)```", (PROJECT / "docs/integrators/assistant.md").read_text(), re.DOTALL)[1]
    model.script(to_card(restock(), {"sku": "A1", "qty": 1}))
    variables = {"URL": server.url, "USERNAME": cast.owner.username, "PASSWORD": cast.owner.password}
    environment = {"PATH": os.environ["PATH"], **variables}
    session = subprocess.run(["bash", "-e", "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert '"status": "awaiting_approval"' in session.stdout
    assert session.stdout.splitlines()[-1] == '{"SKU":"A1","Stock":15}'
