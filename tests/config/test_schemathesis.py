"""Requests generated from the OpenAPI document, against the real server and worker.

`FUZZ_EXAMPLES=25 pytest tests/config/test_schemathesis.py --timeout 0` searches for longer, and adds boundary values.
"""

import os
import re
from itertools import islice

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.strategies import one_of
from schemathesis import GenerationMode, checks
from schemathesis.core.failures import FailureGroup

from chatrooms.jobs.models import Delivery
from composer.llm.models import CatalogModel, JobPin
from tests.config.showroom import Showroom, short_label
from tests.support.model import say

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "0"))
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
METHOD_ORDER = ["get", "post", "put", "patch", "delete"]
WEBSOCKET = "GET /api/ws/chat"


class Fuzzer:
    def __init__(self, room):
        self.room, self.faults = room, {}
        self.session = requests.Session()
        self.session.trust_env = False

    def working_case(self, operation):
        known = self.room.requests.get(short_label(operation), {})
        ids = self.room.ids | known.get("path", {})
        path = {name: ids[name] for name in re.findall(r"{(\w+)}", operation.path)}
        body = {"body": known.get("body", {}), "media_type": operation.body[0].media_type} if operation.body else {}
        return operation.Case(path_parameters=path, query=known.get("query", {}), **body)

    def send(self, case, person):
        if isinstance(case.body, dict | list):
            case.body = self.kept_local(case.body)
        if case.path.startswith("/root/model-catalog/models") and isinstance(case.body, dict):
            # Without a base URL, a model is its provider's own.
            case.body |= {"provider": "openai", "base_url": self.room.model_url}
        headers = {**person.headers, "Accept": "application/json, text/event-stream, */*"}
        response = case.call(session=self.session, headers=headers, timeout=60, allow_redirects=False)
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as failures:
            for failure in failures.exceptions:
                request = f"{case.method} {case.path_parameters} {case.query} {case.headers} {case.body!r:.600}"
                answer = f"{response.status_code} {response.content[:300]} {failure.message[:300]}"
                self.faults.setdefault(f"{short_label(case.operation)}: {failure.title}", f"{request} -> {answer}")
        return response

    def kept_local(self, value):
        """No generated address is ever saved, so none can be contacted."""
        if isinstance(value, list):
            return [self.kept_local(each) for each in value]
        if not isinstance(value, dict):
            return value
        return {
            key: self.room.hook_url
            if key in ("url", "uri") and isinstance(each, str | bytes)
            else self.kept_local(each)
            for key, each in value.items()
        }

    def send_generated(self, case, person):
        """As it is, then each generated field alone in a working request, which gets it past the other checks."""
        working = self.working_case(case.operation)
        case.path_parameters = working.path_parameters
        self.send(case, person)
        for part in ("body", "query"):
            generated = getattr(case, part)
            for key, value in islice(generated.items(), EXAMPLES or 3) if isinstance(generated, dict) else ():
                mixed = self.working_case(case.operation)
                setattr(mixed, part, {**getattr(working, part), key: value})
                self.send(mixed, person)

    def fuzz(self, operation, person, examples):
        @settings(max_examples=examples, phases=[Phase.generate], deadline=None, suppress_health_check=HealthCheck)
        @given(one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
        def search(case):
            self.send_generated(case, person)

        search()

    def try_boundaries(self, operation, person):
        schema, options = operation.schema, operation.schema.config.generation
        cases = schema.iter_coverage_cases(operation, generation_modes=list(GenerationMode), generation_config=options)
        for case in islice(cases, 10 * EXAMPLES):
            generated_path = case.path_parameters
            self.send(case, person)
            if generated_path:
                case.path_parameters = self.working_case(operation).path_parameters
                self.send(case, person)


@pytest.fixture
def fuzzer(cast, server, worker, receiver, model):
    model.respond = lambda body: say("Done.")
    models_before = list(CatalogModel.objects.values_list("id", flat=True))
    yield Fuzzer(Showroom(cast, server, receiver, model))
    # The catalog is shared with other tests, and the receiver is about to close.
    JobPin.objects.all().delete()
    CatalogModel.objects.exclude(id__in=models_before).delete()
    cast.owner.delete(f"/private/chatrooms/{cast.room.id}")
    Delivery.objects.filter(room_id=cast.room.id).delete()


def test_no_request_is_a_500_and_no_answer_departs_from_the_schema(fuzzer, cast, server):
    schema = schemathesis.openapi.from_dict(cast.anonymous.get("/openapi.json").json())
    schema.config.update(base_url=server.url)
    operations = sorted(
        (each.ok() for each in schema.get_all_operations()), key=lambda each: METHOD_ORDER.index(each.method)
    )

    def callers(operation):
        """Whom the route is for, then the other."""
        return (cast.root, cast.owner) if operation.path.startswith(("/root", "/metrics")) else (cast.owner, cast.root)

    refused = {}
    for operation in operations:
        own, other = (fuzzer.send(fuzzer.working_case(operation), person) for person in callers(operation))
        if own.status_code >= 300:
            refused[short_label(operation)] = own.content[:200]
    for operation in operations:
        own, other = callers(operation)
        if operation.body or operation.query or operation.headers:
            fuzzer.fuzz(operation, own, EXAMPLES or 3)
        if EXAMPLES:
            fuzzer.fuzz(operation, other, 2)
            fuzzer.try_boundaries(operation, own)
    assert not fuzzer.faults, "\n\n".join(f"{title}\n{detail}" for title, detail in fuzzer.faults.items())
    assert refused.keys() == {WEBSOCKET}
