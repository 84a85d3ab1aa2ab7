"""A root of Debian unstable, for programs that the stable release lacks or has too old."""

from . import CACHE, apt_install, run_as_root

ROOT = CACHE / "godot"  # after its first tenant


def install(*packages):
    apt_install("debootstrap", "patchelf")
    CACHE.mkdir(parents=True, exist_ok=True)
    if not (ROOT / "usr/bin/apt-get").exists():
        run_as_root("debootstrap", "--variant=minbase", "sid", ROOT)
    run_as_root("chroot", ROOT, "apt-get", "install", "-y", "--no-install-recommends", *packages)


def libraries():
    return next(ROOT.glob("usr/lib/*-linux-gnu"))


def link_to_own_libraries(program, *more_folders):
    """Let the program run outside its root."""
    loader, folders = next(libraries().glob("ld-linux-*")), (libraries(), *more_folders)
    rpath = ["--force-rpath", "--set-rpath", ":".join(map(str, folders))]
    run_as_root("patchelf", "--set-interpreter", loader, *rpath, program)
