import pytest

from chatrooms.core.models import Chatroom, Role
from chatrooms.core.rooms.chatrooms import delete_room
from config.demo.shop import open_shop


@pytest.fixture
def demo(cast):
    """The manager of the shop that `make demo` opens. Tests share usernames, so the demo's are display names."""
    roles = {"demo": Role.COMPANY_MANAGER, "sales": Role.MEMBER, "warehouse": Role.MEMBER}
    people = [cast.person(name, display_name=name, role=role) for name, role in roles.items()]
    delete_room(cast.owner.access)
    open_shop(*(person.user for person in people))
    cast.room = Chatroom.objects.get(company=cast.company, name="Tea shop")
    return people[0]
