import threading
from concurrent.futures import ThreadPoolExecutor

from tests.manual.pages import program_calls
from tests.support.program import Api, Room, Up, example, program, wait_for

ORDER = {"inputs": {"customer": "c", "lines": [{"sku": "S1", "qty": 1}, {"sku": "S2", "qty": 2}]}}


def test_a_backup_taken_under_load_restores_whole(tmp_path_factory):
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    backup, done, placed = first / "backup", threading.Event(), []
    here = {"shop.backup": backup, "/new/place": second / "data"}
    examples = program_calls("operators/deployment.md")[1:3]
    backing_up, restoring = ([here.get(word, word) for word in arguments] for arguments in examples)
    with Up(first) as up, ThreadPoolExecutor() as pool:
        room = Room(Api(up.url).new_user())
        path = room.open_shop(products=2, stock=10**6)["execute_path"]
        group = room.api.post(f"{room.url}/groups", {"name": "Accounts", "user_ids": [room.api.id]})
        rules = room.api.put(f"{room.table_url('Orders')}/access", {"read": "in_group('Accounts')"})
        command = path.removesuffix("/execute")
        room.api.put(command, {**example("place-order.json"), "run_if": "in_group('Accounts')"})

        def keep_ordering():
            while not done.wait(0.01):
                placed.append(room.api.post(path, ORDER))

        ordering = [pool.submit(keep_ordering) for _ in range(2)]
        try:
            before = len(wait_for(lambda: placed))
            assert program(*backing_up, "--data-dir", up.data).returncode == 0
            assert "not empty" in program("restore", backup, "--data-dir", up.data).stderr
        finally:
            done.set()
        assert [each.result() for each in ordering] == [None, None]
    assert backup.stat().st_mode & 0o077 == 0

    assert program(*restoring).returncode == 0
    with Up(second) as up:
        # The token of the first installation still works, because the key came along.
        room.api.http.base_url = up.url
        room.api.post(path, ORDER)
        assert room.api.get(f"{room.url}/groups")["items"] == [group]
        assert room.api.get(f"{room.table_url('Orders')}/access") == rules
        assert room.api.get(command)["run_if"] == "in_group('Accounts')"
        orders = len(room.records("Orders"))
        assert before < orders < len(placed)
        assert len(room.records("Order lines")) == 2 * orders
        assert [product["Stock"] for product in room.records("Products")] == [10**6 - orders, 10**6 - 2 * orders]
        assert {order["Total"] for order in room.records("Orders")} == {"29.97"}


def test_a_file_that_is_no_backup_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("not a backup")
    result = program("restore", tmp_path / "notes.txt", "--data-dir", tmp_path / "data")
    assert (result.returncode, "not a whole Command Composer backup" in result.stderr) == (1, True)
