import resource

import psutil
import pytest

from tests.support.program import wait_for
from tests.support.services import Server, Worker


@pytest.mark.parametrize("kind", [Server, Worker])
def test_a_process_can_open_more_sockets_than_one_user_may(kind, settings):
    process = kind()
    process.command = ["sh", "-c", 'ulimit -Sn 1024; exec "$@"', "sh", *process.command]
    process.start()
    try:
        child = psutil.Process(process.child.pid)
        wait_for(lambda: child.rlimit(resource.RLIMIT_NOFILE)[0] > settings.COMPOSER_SOCKETS_PER_USER)
    finally:
        process.kill()
