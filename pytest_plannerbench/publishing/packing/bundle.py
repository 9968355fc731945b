"""Makes a bundle: copies a sweep into a temporary folder, builds the report from that copy, and packs the folder."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import read_text, safe_name, try_writing_in, write_atomically
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.config_file import read_config
from pytest_plannerbench.experiment.loading import DETAILS_FILE
from pytest_plannerbench.publishing import layout
from pytest_plannerbench.publishing.anonymity import files as anonymous
from pytest_plannerbench.publishing.anonymity.identities import Identities
from pytest_plannerbench.publishing.anonymity.leaks import leaks
from pytest_plannerbench.publishing.anonymity.scrubber import Scrubber
from pytest_plannerbench.publishing.archive import write_archive
from pytest_plannerbench.publishing.batches import in_batches
from pytest_plannerbench.publishing.packing.run_copies import RunCopier
from pytest_plannerbench.publishing.packing.sources import Sources
from pytest_plannerbench.publishing.packing.task_copies import (
    TaskCopy,
    copy_tasks,
    file_names_of,
    free_name,
    new_digest,
)
from pytest_plannerbench.reporting.build import read_report
from pytest_plannerbench.reporting.views.definition import read_view
from pytest_plannerbench.reporting.views.places import COPY_FILE, NUMBERS_FILE
from pytest_plannerbench.results.manifest import Manifest, write_manifest
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.reading.reading import Reading

_README = """\
This is the whole record of an experiment with PDDL planners.

  sandbox/report/index.html   the report: open it in a browser
  sandbox/report/             its tables and figures, and a folder for each view
  sandbox/analysis/           one row for each run, as CSV
  sandbox/results/, logs/     each run's plans, measurements and output
  sandbox/tasks.json          the planners, tasks and limits as they were run
  tasks/                      the tasks
  experiment/                 the experiment's own files

To validate every plan and compute every table again, give the zip file to

  pip install pytest-plannerbench=={release}
  plannerbench verify FILE.zip
"""
# The columns whose values a bundle changes.
_CHANGED_COLUMNS = re.compile(r"\b(domain[_-]file|problem[_-]file|host)\b")


class Choices(msgspec.Struct, frozen=True, kw_only=True):
    """The options of `bundle`."""

    anonymous: bool = False
    # Further names to hide.
    hidden: Sequence[str] = ()
    figures: bool = True
    at_time_limit: float | None = None


class Packed(msgspec.Struct):
    """What went into a bundle, and sentences for the user."""

    runs: int
    tasks: int
    views: int = 0
    files: int = 0
    notes: list[str] = []
    # What an anonymous bundle still has of its authors.
    leaks: list[str] = []


def make_bundle(sources: Sources, output: Path, choices: Choices) -> Packed:
    """Write the bundle. The sandbox is only read."""
    if output.is_dir():
        raise UserError(f"--output: {output} is a folder. Name the file, as in {output / 'paper.zip'}.")
    try_writing_in(output.parent)
    with tempfile.TemporaryDirectory(prefix="plannerbench-bundle-") as folder:
        root = Path(folder)
        packed = _Packer(sources, root, choices).fill()
        index = layout.Index(
            format_version=layout.FORMAT_VERSION,
            release=layout.this_release(),
            drawn_with=layout.drawing_tools(),
            anonymous=choices.anonymous,
            figures=choices.figures,
            at_time_limit=choices.at_time_limit,
            files={},
        )
        packed.files = write_archive(root, index, output)
    return packed


class _Packer:
    """Fills one folder with all that a bundle holds, but for its index."""

    def __init__(self, sources: Sources, root: Path, choices: Choices) -> None:
        self._sources = sources
        self._root = root
        self._choices = choices
        self._sandbox = Sandbox(root / layout.SANDBOX_FOLDER)
        self._packed = Packed(len(sources.rows), len(sources.tasks), notes=list(sources.notes))
        recorded = sources.recorded
        self._readings = {each.tag: Reading(each, recorded.settings) for each in recorded.planners} if recorded else {}
        self._scrubber = self._make_scrubber() if choices.anonymous else None

    def fill(self) -> Packed:
        self._copy_views()
        planner_files = self._copy_experiment()
        tasks = copy_tasks(self._sources.tasks, self._root, self._scrubber)
        if self._sources.recorded:
            write_manifest(self._sandbox.manifest_file, self._manifest(self._sources.recorded, tasks, planner_files))
        self._copy_runs(tasks, planner_files)
        self._build_report()
        write_atomically(self._root / layout.README_FILE, _README.format(release=layout.this_release()))
        self._note_imported_runs()
        if self._scrubber:
            self._packed.leaks = leaks(self._root, self._scrubber)
            self._note_what_stays(self._scrubber)
        return self._packed

    def _make_scrubber(self) -> Scrubber:
        scrubber = Scrubber(Identities(self._sources, self._choices.hidden))
        tasks = self._sources.tasks.values()
        for path in {path for task in tasks for path in (task.domain_file, task.problem_file)}:
            scrubber.spare_words_of(anonymous.COMMENT.sub("", read_text(path)))
        for reading in self._readings.values():
            rules = reading.backend.output_rules()
            patterns = [pattern.regex for pattern in reading.patterns.values()]
            expressions = "\n".join([*patterns, *rules.messages, *reading.planner.messages])
            # The name in a path is no word that a planner prints, and a log without it is checked in any case.
            scrubber.spare_words_of(re.sub(r"\S*/\S*/\S*", "", expressions))
        return scrubber

    def _copy_views(self) -> None:
        """Put each view's text where the report looks for it."""
        views = self._sources.views()
        for name, path in views.items():
            text = read_view(path, name).text or ""
            if self._scrubber:
                text = anonymous.anonymous_view(read_config(path), self._scrubber)
            write_atomically(self._sandbox.report_dir / name / COPY_FILE, text)
            column = _CHANGED_COLUMNS.search(text)
            if column and (self._scrubber or column[1] != "host"):
                self._note(f"The view {name} uses {column[1]}, which is another in the bundle. Compare its tables.")
        built = [path.parent.name for path in self._sources.sandbox.report_dir.glob(f"*/{NUMBERS_FILE}")]
        without_text = sorted(set(built) - views.keys())
        if without_text:
            self._note(f"No view file gives {first_few(without_text, 5)} of the report, so the bundle lacks that.")

    def _copy_experiment(self) -> dict[str, str]:
        """Copy `exp-details.json` and the planner files. Returns the name of each planner's file, by tag."""
        if self._sources.experiment:
            self._copy_config(self._sources.experiment / DETAILS_FILE, f"{layout.EXPERIMENT_FOLDER}/{DETAILS_FILE}")
        names = {}
        taken: set[str] = set()
        for recorded, path in self._sources.planner_files().items():
            name = Path(recorded).name
            name = safe_name(self._scrubber.text(name) if self._scrubber else name)
            names[recorded] = free_name(f"{layout.EXPERIMENT_FOLDER}/planners/{name}", taken)
            if path:
                self._copy_config(path, names[recorded])
            else:
                self._note(f"{recorded} is gone. The bundle's tasks.json describes its planners as they were run.")
        return {planner.tag: names[planner.config_file] for planner in self._sources.planners}

    def _copy_config(self, path: Path, name: str) -> None:
        text = anonymous.anonymous_config(read_config(path), self._scrubber) if self._scrubber else read_text(path)
        write_atomically(self._root / name, text)

    def _manifest(self, recorded: Manifest, copies: Mapping[str, TaskCopy], files: Mapping[str, str]) -> Manifest:
        """The manifest with paths that start at the bundle's folder."""
        manifest = anonymous.anonymous_manifest(recorded, self._scrubber) if self._scrubber else recorded
        tasks = [replace(task, **file_names_of(task.task_id, task.problem_file, copies)) for task in manifest.tasks]
        planners = [replace(planner, config_file=files[planner.tag]) for planner in manifest.planners]
        digests = manifest.digests
        if digests:
            of_tasks = {task_id: new_digest(task_id, digest, copies) for task_id, digest in digests.tasks.items()}
            digests = replace(digests, tasks=of_tasks)
        return replace(manifest, experiment_dir=None, tasks=tasks, planners=planners, digests=digests, former_tasks={})

    def _copy_runs(self, tasks: Mapping[str, TaskCopy], planner_files: Mapping[str, str]) -> None:
        copier = RunCopier(self._sources.sandbox, self._sandbox, tasks, planner_files, self._readings, self._scrubber)
        paths = [row.result_file or "" for row in self._sources.rows]
        withheld = [log for logs in in_batches(copier.copy, paths, "copying runs") for log in logs]
        if withheld:
            self._note(
                f"{len(withheld)} log(s), such as {withheld[0]}, are left out, since without their names and paths "
                "they would give other statistics or another status."
            )

    def _build_report(self) -> None:
        sandbox, choices = self._sandbox, self._choices
        report = read_report(sandbox, for_page=True, at_time_limit=choices.at_time_limit)
        written = layout.build_report(
            report, sandbox, sandbox.analysis_dir, sandbox.report_dir, figures=choices.figures
        )
        for copy, message in written.views.unfit_copies.items():
            name = copy.parent.name
            shutil.rmtree(copy.parent)
            mistake = message.replace(str(copy), str(self._sources.views()[name]))
            self._note(f"The view {name} does not fit these results, and is left out: {mistake}")
        self._packed.views = len(written.views.built)

    def _note_imported_runs(self) -> None:
        by_tool = Counter(row.imported_from for row in self._sources.rows if row.imported_from and not row.plans)
        for tool, count in by_tool.items():
            self._note(f"{count} run(s) are imported from {tool}. Where they came with no plans, none can be checked.")

    def _note_what_stays(self, scrubber: Scrubber) -> None:
        if scrubber.ordinary:
            names = first_few([f"'{name}'" for name in sorted(scrubber.ordinary)], 10)
            self._note(
                "Names that are also ordinary words, or words of a task or a pattern, are hidden only in fields, in "
                f"paths and after words such as 'user:'. Elsewhere they stay: {names}."
            )
        if any(row.commit for row in self._sources.rows):
            self._note("The planners' commits stay. If their repository is public, a search for one finds it.")

    def _note(self, sentence: str) -> None:
        self._packed.notes.append(sentence)
