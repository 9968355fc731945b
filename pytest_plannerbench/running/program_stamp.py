"""Which build of a planner is on disk, and whether it still is."""

import os
from contextlib import suppress

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.backends import backend_for
from pytest_plannerbench.running.digests import FileVersion, digest, file_version, program_file_digest
from pytest_plannerbench.running.program import files_matching, fill

# Stands for the program of a run during which it changed.
CHANGING_PROGRAM = "changed-while-running"

_CODE_SUFFIXES = (".py", ".sh", ".jar", ".so")


class ProgramStamp(msgspec.Struct, frozen=True):
    """A planner's program at one moment."""

    # The digests of what its file names, and of the modules and libraries that those lead to.
    program: str
    code: str
    # The files of its program, each as it was. Data files are not among them, since a planner may write to those.
    watched: dict[bytes, FileVersion] = {}
    data_files: dict[bytes, FileVersion] = {}
    # What hides the real program, such as "a shell line", if nothing else in its file names that program.
    hidden_by: str | None = None

    def same_build_as(self, other: "ProgramStamp") -> bool:
        return (self.program, self.code) == (other.program, other.code)

    def changed_data_files(self) -> list[str]:
        """The other files that its command names, and that have been written or removed since."""
        paths = {os.fsdecode(path): version for path, version in self.data_files.items()}
        return [path for path, version in paths.items() if not os.path.exists(path) or file_version(path) != version]

    def is_untouched(self) -> bool:
        """Whether no file of the program has been written since. It costs a system call a file."""
        with suppress(FileNotFoundError, NotADirectoryError):
            return all(file_version(os.fsdecode(path)) == version for path, version in self.watched.items())
        return False


# For a planner whose caller keeps a fingerprint of its own.
NO_STAMP = ProgramStamp("-", "-")


def stamp_of(planner: Planner) -> ProgramStamp:
    """The planner's program as it is now. Raises `MissingPlanner` if a command's or a preset's cannot be found."""
    backend = backend_for(planner)
    listed = [file for pattern in planner.fingerprint_files for file in _required_matches(planner, pattern)]
    named = _outside_build(planner, backend.program_files())
    # Python writes these as the planner runs.
    listed = [file for file in _outside_build(planner, listed) if f"{os.sep}__pycache__{os.sep}" not in file]
    code = _outside_build(planner, backend.code_files())
    # The versions come first: a file that is written meanwhile then shows as touched.
    watched = {os.fsencode(file): file_version(file) for file in [*listed, *filter(_is_code, named), *code]}
    return ProgramStamp(
        program=digest([backend.versions(), [program_file_digest(file) for file in [*listed, *named]]]),
        code=digest(sorted(program_file_digest(file) for file in set(code) - set(named))),
        watched=watched,
        data_files={os.fsencode(file): file_version(file) for file in named if not _is_code(file)},
        hidden_by=None if planner.fingerprint_files or planner.source else backend.hidden_program(),
    )


def first_release_program(planner: Planner) -> str:
    """The program's digest as the first release took it, with Python's caches among the `fingerprint-files`."""
    backend = backend_for(planner)
    listed = [file for pattern in planner.fingerprint_files for file in _required_matches(planner, pattern)]
    return digest([backend.versions(), [program_file_digest(file) for file in [*listed, *backend.program_files()]]])


def _outside_build(planner: Planner, files: list[str]) -> list[str]:
    """A build from a revision is known by its commit, for building it again need not give the same bytes."""
    if not (planner.source and planner.source.directory):
        return files
    inside = os.path.join(os.path.realpath(planner.source.directory), "")
    return [file for file in files if not os.path.realpath(file).startswith(inside)]


def _is_code(path: str) -> bool:
    return path.endswith(_CODE_SUFFIXES) or os.access(path, os.X_OK)


def _required_matches(planner: Planner, pattern: str) -> list[str]:
    glob = os.path.expanduser(os.path.expandvars(fill(pattern, planner.places | {"config-dir": "."})))
    found = files_matching(planner.config_dir, [glob])
    if not found:
        raise UserError(f"{planner.config_file}: fingerprint-files: no file matches '{pattern}'. Mend the path.")
    return found
