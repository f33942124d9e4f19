"""The OpenAPI document, and the page that shows it."""

from collections import Counter

import pytest
import schemathesis
from jsonschema import Draft202012Validator
from playwright.sync_api import expect

from tests.support.browser import screenshot
from tests.support.cast import Bearer


@pytest.fixture(scope="module")
def document():
    return Bearer().get("/openapi.json").json()


@pytest.fixture(scope="module")
def operations(document):
    return [operation for methods in document["paths"].values() for operation in methods.values()]


def test_it_is_valid_openapi_3_1(document):
    assert document["openapi"] == "3.1.0"
    schemathesis.openapi.from_dict(document).validate()
    for schema in document["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)


def test_operation_ids_and_schema_names_are_unique(document, operations):
    assert [name for name, count in Counter(each["operationId"] for each in operations).items() if count > 1] == []
    # Pydantic tells two classes of one name apart by their modules' paths.
    assert [name for name in document["components"]["schemas"] if "__" in name] == []


def test_every_operation_has_a_summary_and_real_schemas(operations):
    vague = ({}, {"type": "object", "additionalProperties": True})
    assert [each["operationId"] for each in operations if not each["summary"]] == []
    assert [
        each["operationId"]
        for each in operations
        for part in (each.get("requestBody", {}), *each["responses"].values())
        for content in part.get("content", {}).values()
        if content["schema"] in vague
    ] == ["get_openapi_json"]


def test_the_docs_page_shows_an_operation(cast, visit):
    page = visit(cast.owner, "/docs")
    page.get_by_role("link", name="Commands", exact=True).click()
    page.get_by_text("commands/validate").first.click()
    expect(page.get_by_text("Request body")).to_be_visible(timeout=20_000)
    screenshot(page, "api-docs")


@pytest.mark.parametrize("method", ["OPTIONS", "HEAD", "TRACE", "DELETE"])
@pytest.mark.parametrize("path", ["/private/me", "/api/actors/0/events"])
def test_a_method_that_the_document_does_not_list_is_405(cast, server, method, path):
    assert cast.owner.http(server).request(method, path).status_code == 405
