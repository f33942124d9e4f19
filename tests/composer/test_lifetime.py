from chatrooms.jobs import leases
from composer.models import Thread
from tests.support.lifetimes import age, sweep


def test_an_abandoned_thread_goes_unless_a_turn_has_begun(cast, chat):
    chat.say("Hello", "Hi.")
    threads = Thread.objects.filter(chatroom=cast.room)
    age(threads, "updated_at", 179)
    sweep()
    lease = leases.acquire(threads.get().id)
    age(threads, "updated_at", 2)
    sweep()
    assert threads.exists()
    leases.cancel(lease.key)
    sweep()
    assert chat.history()["messages"] == []
    chat.say("Again", "Hi again.")
    assert [each["content"] for each in chat.history()["messages"]] == ["Again", "Hi again."]
