import re

import pytest

from composer.evaluation.cases import load_tasks
from tests.support.program import PROJECT


@pytest.fixture(scope="session")
def manual_cases(tmp_path_factory):
    """A folder with the examples of docs/reference/evaluation-cases.md, on which these tests run."""
    folder = tmp_path_factory.mktemp("manual")
    examples = re.findall(r"```yaml\n(.*?)```", (PROJECT / "docs/reference/evaluation-cases.md").read_text(), re.DOTALL)
    for number, text in enumerate(examples):
        (folder / f"{number}.yaml").write_text(text)
    return folder


@pytest.fixture(scope="session")
def tasks(manual_cases):
    return {task.case.id: task for task in load_tasks(manual_cases)}
