import json
import logging

from chatrooms.core.logs import JsonFormatter, logged_as


def test_a_line_has_its_ids_and_no_exception_text():
    error = ValueError("Key (card)=(4111) already exists")
    record = logging.LogRecord("daphne.server", logging.ERROR, "", 0, "Failed: %s", (error,), (ValueError, error, None))
    with logged_as(request_id="r1"), logged_as(run_id="n1"):
        line = JsonFormatter().format(record)
    assert "4111)" not in line
    assert json.loads(line).items() >= {"request_id": "r1", "run_id": "n1", "level": "ERROR"}.items()
    assert json.loads(line)["errors"][0]["type"] == "ValueError"
