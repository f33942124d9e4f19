"""Filling the data directory's disk to its last byte, and freeing it again."""

import threading
import time
from dataclasses import dataclass

from tests.chaos.clients.banking import BATCH_ROWS
from tests.chaos.clients.base import patiently
from tests.support.disks import MB

DISK_BYTES = 500 * MB


@dataclass
class Filling:
    refusal: str = ""
    has_resumed: bool = False


class FullDisk:
    def __init__(self, disk, writer):
        self.disk, self.writer, self.ledger = disk, writer, writer.ledger
        self._freeing = None

    def strike(self, seconds):
        """Returns once a write has been refused. The disk stays full for these seconds more, while faults go on."""
        self.wait_until_freed()
        filling = Filling()
        self.ledger.fillings.append(filling)
        for _ in patiently("a write that finds no room"):
            # A file that PostgreSQL removes gives some space back.
            self.disk.fill()
            if (answer := self._write()) and not answer.is_success:
                break
        filling.refusal = answer.json()["detail"]["message"]
        self._freeing = threading.Thread(target=self._free, args=(filling, seconds), daemon=True)
        self._freeing.start()

    def wait_until_freed(self):
        if self._freeing:
            self._freeing.join()

    def _free(self, filling, seconds):
        time.sleep(seconds)
        self.disk.clear()
        filling.has_resumed = any((answer := self._write()) and answer.is_success for _ in patiently("a write"))

    def _write(self):
        writer, told = self.writer, self.ledger.told["batch"]
        ref = writer.next_ref()
        path = f"{writer.bank.room.table_url('Batches')}/records/bulk"
        answer = writer.try_once("POST", path, {"records": [{"values": {"Ref": ref}}] * BATCH_ROWS}, expect=(201, 503))
        told[ref] = "done" if answer and answer.is_success else "unknown"
        return answer
