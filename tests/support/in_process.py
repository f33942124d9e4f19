from urllib.parse import urlencode

from tests.support.program import Api, Room


class _InProcess(Api):
    def __init__(self, person):
        self.person = person

    def call(self, method, path, body=None, params=None):
        response = self.person.request(method, f"{path}?{urlencode(params)}" if params else path, body)
        assert response.status_code < 300, f"{method} {path}: {response.status_code} {response.content[:2000]}"
        return response.json() if response.content else None


def room_of(cast):
    """The cast's room, as its owner, with the helpers that drive a real server."""
    return Room(_InProcess(cast.owner), cast.room.id)
