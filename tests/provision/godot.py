"""The Godot editor: the one that GODOT names, the one on PATH, or Debian unstable's."""

import os
import shutil

from . import CACHE, ON_DEBIAN, apt_install, run_as_root

ROOT = CACHE / "godot"
BINARY = ROOT / "godot4"
PACKAGES = ["godot", "fonts-dejavu-core", "libegl1", "libgl1", "libgl1-mesa-dri", "libglx-mesa0"]


def find():
    """Return the editor's path, or None."""
    for name in (os.environ.get("GODOT"), "godot", "godot4", BINARY):
        if name and (found := shutil.which(name)):
            return os.fspath(found)
    return None


def install():
    if find() or not ON_DEBIAN:
        return
    apt_install("debootstrap", "patchelf")
    CACHE.mkdir(parents=True, exist_ok=True)
    if not (ROOT / "usr/bin/godot").exists():
        run_as_root("debootstrap", "--variant=minbase", "sid", ROOT)
        apt = ["apt-get", "install", "-y", "--no-install-recommends"]
        run_as_root("chroot", ROOT, *apt, *PACKAGES)
    _link_to_own_libraries()


def _link_to_own_libraries():
    """Let the editor run outside its root. A loader wrapper would do, but then Play fails."""
    libraries = next(ROOT.glob("usr/lib/*-linux-gnu"))
    pulse = next(libraries.glob("pulseaudio/libpulsecommon-*.so"))
    loader = next(libraries.glob("ld-linux-*"))
    draft = ROOT / "godot4.draft"
    run_as_root("cp", ROOT / "usr/bin/godot", draft)
    run_as_root("patchelf", "--add-needed", pulse.name, draft)
    rpath = ["--force-rpath", "--set-rpath", f"{libraries}:{pulse.parent}"]
    run_as_root("patchelf", "--set-interpreter", loader, *rpath, draft)
    # LLVM's own search path would hide ours from it, and software OpenGL would not load.
    run_as_root("patchelf", "--remove-rpath", *libraries.glob("libLLVM.so.*"))
    run_as_root("mv", draft, BINARY)
