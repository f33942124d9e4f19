from rest_framework.request import Request

from chatrooms.core.errors.common import INVALID_REQUEST

IF_MATCH = {"If-Match": "The version that you read. If it is no longer current, the answer is 409."}


def expected_version(request: Request) -> int | None:
    tag = request.META.get("HTTP_IF_MATCH", "*").strip().removeprefix("W/").strip('"')
    if tag == "*":
        return None
    if not (tag.isascii() and tag.isdigit() and len(tag) <= 18):
        raise INVALID_REQUEST("If-Match must be a version number, such as 3.")
    return int(tag)
