"""The hooks that run a study. They are registered only when an experiment is asked for."""

import gc
import importlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.task import TRACKS
from pytest_plannerbench.plugin import lifeline
from pytest_plannerbench.plugin.activation import KINDS, Target
from pytest_plannerbench.plugin.nodes import CaseItem, GroupFile
from pytest_plannerbench.plugin.selection import Shard, named_cases, with_exact_tracks
from pytest_plannerbench.plugin.study import Study, Summary
from pytest_plannerbench.running.helper_pool import helper_pool

_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow", "xfailed": "yellow"}
# With any of these, pytest runs no item, so the sandbox is left alone.
_LISTING_OPTIONS = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test", "cacheshow")


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise pytest.UsageError(str(error)) from None


def start(config: pytest.Config, target: Target) -> None:
    for track in TRACKS:
        config.addinivalue_line("markers", f"{track}: a pair whose task is in the {track} track")
    with _as_usage_error():
        config.pluginmanager.register(StudySession(config, target), "plannerbench-session")


def _load_study(config: pytest.Config, target: Target, shared: bytes | None) -> Study:
    if target.kind is None:
        files = " or ".join(kind.file for kind in KINDS[:-1])
        problem = f"has no {files}" if target.directory.is_dir() else "does not exist"
        raise UserError(f"{target.directory}: {problem}. Check the path, or run `plannerbench init --exp-dir DIR`.")
    module, _, name = target.kind.study.partition(":")
    study: Study = getattr(importlib.import_module(f"{__package__}.{module}"), name)(target.directory, config, shared)
    return study


class StudySession:
    def __init__(self, config: pytest.Config, target: Target) -> None:
        self._config = config
        self._worker: dict[str, Any] | None = getattr(config, "workerinput", None)
        given = self._worker["plannerbench"] if self._worker else {}
        # A path among the options can give a worker another root than the controller's.
        self._root = Path(given.get("root", config.rootpath))
        self._shard = Shard.parse(text) if (text := config.getoption("--shard")) is not None else None
        self._study = _load_study(config, target, given.get("study"))
        starts = [config.invocation_params.dir, self._root]
        self._cases = named_cases(self._study.cases(), config.option.file_or_dir or [], starts)
        filters = {"-k": config.option.keyword, "-m": config.option.markexpr, "--deselect": config.option.deselect}
        self._filters = " and ".join(f"{flag} {value!r}" for flag, value in filters.items() if value) or "the options"
        config.option.keyword = with_exact_tracks(config.option.keyword)
        # Building items is what takes time, so a shard builds only its own where nothing else has a say.
        self._shard_early = not any(filters.values())
        config.args = []
        self._asked = self._cases
        self._header: list[str] = []
        self._data: list[dict[str, Any]] = []
        self._summary: Summary | None = None
        self._lifeline: lifeline.Lifeline | None = None
        self._stopped = False
        self._only_listing = any(getattr(config.option, name, False) for name in _LISTING_OPTIONS)
        if self._worker:
            helper_pool().lifeline = lifeline.attach(*given["lifeline"])
        elif not self._only_listing:
            self._header = self._study.check()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if self._lifeline is None:
            self._lifeline = lifeline.Lifeline()
            helper_pool().close()  # the check's helpers: workers have their own
        given = {"root": str(self._root), "study": self._study.share(), "lifeline": self._lifeline.address}
        node.workerinput["plannerbench"] = given

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionstart(self) -> Generator[None, None, None]:
        yield
        # Not through pytest_report_header, which -q would silence along with the warnings.
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            for line in self._header:
                terminal.write_line(line, yellow=line.startswith("warning"))

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """The items live as long as the session, and searching them for garbage would take a third of the time."""
        gc.disable()
        try:
            return (yield)
        finally:
            gc.freeze()
            gc.enable()

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.Session):
            return None
        cases = self._shard.take(self._cases, lambda case: case) if self._shard and self._shard_early else self._cases
        files: list[pytest.Item | pytest.Collector] = [
            GroupFile.from_parent(
                collector,
                path=group.path,
                name=group.path.stem if group.path.suffix.startswith(".json") else group.path.name,
                nodeid=self._node_id(group.path),
                study=self._study,
                cases=list(members),
            )
            for group, members in groupby(cases, key=lambda case: case.group)
        ]
        return pytest.CollectReport(collector.nodeid, "passed", None, files)

    def _node_id(self, path: Path) -> str:
        """pytest reads it from the root and the user pastes it from here, so it is relative only if both agree."""
        agree = self._root == self._config.invocation_params.dir and path.is_relative_to(self._root)
        return str(path.relative_to(self._root) if agree else path)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """After -k and -m have had their say."""
        ours = [item for item in items if isinstance(item, CaseItem)]
        if not (self._shard and self._shard_early):
            self._asked = [item.case for item in ours]
            if self._shard:
                items[:] = ours = self._shard.take(ours, lambda item: item.case)
        # Only now, or `-k time` would match every item by this marker's name.
        if self._config.pluginmanager.has_plugin("timeout"):
            backstops = {seconds: pytest.mark.timeout(seconds) for seconds in {item.case.timeout for item in ours}}
            for item in ours:
                item.add_marker(backstops[item.case.timeout], append=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self) -> None:
        """xdist starts no item before every worker is past this point."""
        if self._only_listing or (self._worker and self._worker["workerid"] != "gw0"):
            return
        if self._asked:
            with _as_usage_error():
                self._study.begin(self._asked)
        if self._worker:
            vars(self._config)["workeroutput"]["plannerbench-asked"] = bool(self._asked)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if getattr(node, "workeroutput", {}).get("plannerbench-asked") is False:
            self._asked = []

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CaseItem) and call.when == "call" and call.excinfo is None:
            item.shape_report(report)
        return report

    @pytest.hookimpl(optionalhook=True)
    def pytest_json_runtest_metadata(self, item: pytest.Item, call: pytest.CallInfo[None]) -> dict[str, Any]:
        if isinstance(item, CaseItem) and item.outcome and call.when == "call":
            return {"plannerbench": dict(item.outcome.data)}
        return {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> tuple[str, str, tuple[str, dict[str, bool]]] | None:
        """pytest's own categories stay, since its counts, --lf and other plugins rest on them."""
        if not (ours := getattr(report, "plannerbench", None)):
            return None
        category = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        return category, ours["letter"], (ours["word"], {_COLOURS[category]: True})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._worker and (ours := getattr(report, "plannerbench", None)):
            self._stopped |= ours["word"] == "STOPPED"
            self._data += [ours["data"]] if ours["data"] else []

    def pytest_keyboard_interrupt(self) -> None:
        if self._lifeline:
            self._lifeline.cut()

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        """Ahead of the plugins that write down the exit code."""
        helper_pool().close()
        if not self._worker:
            self._finish(session)
        return (yield)

    def _finish(self, session: pytest.Session) -> None:
        option = self._config.option
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self._shard and self._asked:
            session.exitstatus = pytest.ExitCode.OK
        elif session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            self._summary = Summary(f"None of the {len(self._cases)} items is left by {self._filters}.")
        elif self._only_listing or self._stopped:
            return
        elif session.exitstatus == pytest.ExitCode.INTERRUPTED and not 0 < (option.maxfail or 0) <= session.testsfailed:
            self._summary = Summary("Interrupted. Finished results are kept; --skip-existing goes on from here.")
        elif session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED):
            try:
                self._summary = self._study.finish(self._data, sharded=self._shard is not None)
            except UserError as error:
                self._summary = Summary(f"error: {error}", failed=True)
            if self._summary.failed and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary and self._summary.text:
            terminalreporter.write_sep("=", "plannerbench")
            terminalreporter.write_line(self._summary.text)
