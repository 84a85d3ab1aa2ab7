"""Installers for the tools that tests use. They write to a cache outside the checkout."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "code-exec-tests"
ON_DEBIAN = Path("/etc/debian_version").exists()


def run(*command, **options):
    """Run one step quietly, and show its output only if it fails."""
    words = [str(word) for word in command]
    print("+", *words, flush=True)
    step = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    if step.returncode:
        raise SystemExit(step.stdout.decode(errors="replace"))


def run_as_root(*command):
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    run(*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *command)


def apt_install(*names):
    """Install the Debian packages that are missing. Elsewhere this does nothing."""
    if ON_DEBIAN and (missing := [name for name in names if not _is_installed(name)]):
        _apt_update()
        run_as_root("apt-get", "install", "-y", "--no-install-recommends", *missing)


def conda_install(folder, *arguments):
    """Fill `folder` from conda-forge, once. Without micromamba the tests that need it skip."""
    done = folder / ".complete"
    if not done.exists() and shutil.which("micromamba"):
        shutil.rmtree(folder, ignore_errors=True)
        run("micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", *arguments)
        done.touch()


def _is_installed(name):
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", name]
    return subprocess.run(query, capture_output=True).stdout.startswith(b"installed")


@functools.cache
def _apt_update():
    run_as_root("apt-get", "update")
