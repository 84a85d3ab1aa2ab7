"""The Godot editor: the one that GODOT names, the one on PATH, or Debian unstable's."""

import os
import shutil

from . import ON_DEBIAN, run_as_root, sid

BINARY = sid.ROOT / "godot4"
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
    sid.install(*PACKAGES)
    # Linked to run outside its root. A loader wrapper would do, but then Play fails.
    pulse = next(sid.libraries().glob("pulseaudio/libpulsecommon-*.so"))
    draft = sid.ROOT / "godot4.draft"
    run_as_root("cp", sid.ROOT / "usr/bin/godot", draft)
    run_as_root("patchelf", "--add-needed", pulse.name, draft)
    sid.link_to_own_libraries(draft, pulse.parent)
    # LLVM's own search path would hide ours from it, and software OpenGL would not load.
    run_as_root("patchelf", "--remove-rpath", *sid.libraries().glob("libLLVM.so.*"))
    run_as_root("mv", draft, BINARY)
