"""The shared libraries that are a part of a planner's binary, as opposed to a part of the machine."""

import os
import re
import shutil
import subprocess

from pytest_plannerbench.running.program import files_matching

_LIBRARIES = ("*.so", "*.so.*", "*.dylib")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin")
_LINKED = re.compile(r"^\t(?:\S+ => )?(/.*) \(0x", re.MULTILINE)


def libraries_of(program: str, library_path: str) -> list[str]:
    """Those on the planner's own library path, beside the binary, in a `lib` folder near it, or linked by path."""
    folders = library_path.split(os.pathsep)
    linked = []
    beside = os.path.dirname(os.path.realpath(program))
    is_shared_folder = beside in _SYSTEM_FOLDERS or os.path.exists(os.path.join(beside, "python"))
    if not is_shared_folder:
        folders += [beside, os.path.join(beside, "lib")]
        if os.path.basename(program) != "java":
            linked = [library for library in _linked_libraries(program) if _are_near(library, beside)]
            if os.path.basename(beside) == "bin":
                folders.append(os.path.join(os.path.dirname(beside), "lib"))
    return [*(file for folder in folders if folder for file in files_matching(folder, _LIBRARIES)), *linked]


def _linked_libraries(program: str) -> list[str]:
    """The libraries that the binary finds with no help from the environment, as one does that CMake has built."""
    ldd = shutil.which("ldd", path=os.defpath)
    if ldd is None:
        return []
    # It fails on a static binary, which has none.
    done = subprocess.run([ldd, os.path.realpath(program)], env={}, stdin=subprocess.DEVNULL, capture_output=True)
    return [os.path.realpath(path) for path in _LINKED.findall(os.fsdecode(done.stdout))]


def _are_near(one: str, other: str) -> bool:
    """Whether two paths share a folder such as `/home/me`. The machine's libraries differ between a cluster's nodes."""
    shared = os.path.commonpath([one, other])
    return shared.count(os.sep) >= 2 and not shared.startswith("/usr/")
