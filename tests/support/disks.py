"""Small disks that really fill: each is a tmpfs in a namespace of its own, which needs no privilege."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from mmap import PAGESIZE
from pathlib import Path

MB = 2**20
NO_SMALL_DISKS = "this machine does not let a user mount a tmpfs in a namespace"


def on_small_disks(folder, sizes, command):
    for name in sizes:
        (folder / name).mkdir(exist_ok=True)
    mounts = "".join(
        f"mount -t tmpfs -o size={size},mode=700 tmpfs {folder / name} && " for name, size in sizes.items()
    )
    # Mounting takes being root in the namespace, and PostgreSQL takes being someone else.
    user = os.geteuid() or 65534
    script = f'{mounts} exec unshare --map-user={user} --map-group={user} "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *command]


def can_mount():
    with tempfile.TemporaryDirectory() as name:
        trial = on_small_disks(Path(name), {"data": MB}, ["true"])
        return bool(shutil.which("unshare")) and not subprocess.run(trial, capture_output=True).returncode


class Disk:
    """One of the disks of a running `up`, reached from outside its namespace."""

    def __init__(self, up, inside, size):
        self.inside = inside
        self.path = Path(f"/proc/{up.child.pid}/root{inside}")
        assert shutil.disk_usage(self.path).total == size, "This is not the small disk."

    @property
    def free(self):
        return shutil.disk_usage(self.path).free

    def fill(self, leaving=0):
        with (self.path / "ballast").open("ab") as ballast, suppress(OSError):
            while (spare := self.free - leaving) > 0:
                # Others are writing too, so the last of it is taken a little at a time.
                pages = max(1, spare // PAGESIZE // 2)
                os.posix_fallocate(ballast.fileno(), os.fstat(ballast.fileno()).st_size, pages * PAGESIZE)

    def clear(self):
        (self.path / "ballast").unlink(missing_ok=True)
