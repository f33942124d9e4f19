"""PostgreSQL and Valkey from conda-forge, installed once into a cache folder."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from config.local import LocalError

# A data directory opens only with the PostgreSQL major version that made it.
PACKAGES = ("postgresql=17", "valkey-server=9")


def cache_directory() -> Path:
    if chosen := os.environ.get("COMPOSER_CACHE_DIR"):
        return Path(chosen).absolute()
    if os.geteuid() == 0:
        # PostgreSQL will run as another user, who cannot enter root's home.
        return Path("/var/cache/command-composer")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "command-composer"


def binaries(packages: tuple[str, ...] = PACKAGES) -> Path:
    """The folder that holds `postgres`, `valkey-server` and their tools."""
    installed = _marker(packages)
    if not installed.exists():
        _download(packages, installed.parent, installed)
    return installed.parent / "bin"


def installed_at() -> float | None:
    """When PostgreSQL and Valkey were downloaded. Another download can bring other versions of their libraries."""
    marker = _marker(PACKAGES)
    return marker.stat().st_mtime if marker.exists() else None


def _marker(packages: tuple[str, ...]) -> Path:
    return cache_directory() / "-".join(packages).replace("=", "-") / ".installed"


def _download(packages: tuple[str, ...], prefix: Path, installed: Path) -> None:
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LocalError(f"Cannot make {prefix.parent} ({error.strerror}); set COMPOSER_CACHE_DIR.") from None
    with FileLock(f"{prefix}.lock"):
        if installed.exists():
            return
        print("Downloading PostgreSQL and Valkey from conda-forge, once ...", flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        # In a process of its own, so that the solver's memory is not held for as long as `up` runs.
        result = subprocess.run(
            [sys.executable, "-m", __name__, str(prefix), *packages], capture_output=True, text=True, umask=0o022
        )
        if result.returncode:
            shutil.rmtree(prefix, ignore_errors=True)
            cause = (result.stderr.strip().splitlines() or ["no reason given"])[-1]
            raise LocalError(
                f"Could not download PostgreSQL and Valkey ({cause}). "
                "Check the network, or set DATABASE_URL and REDIS_URL to servers of your own."
            )
        installed.touch()


async def _install(prefix: Path, packages: list[str]) -> None:
    import rattler

    downloads = prefix.with_name(f"{prefix.name}-downloads")
    records = await rattler.solve(
        [os.environ.get("COMPOSER_CONDA_CHANNEL", "conda-forge")],
        [rattler.MatchSpec(package, strict=False) for package in packages],
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)


if __name__ == "__main__":
    try:
        asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:
        sys.exit(" ".join(str(error).split()))
    # rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)
