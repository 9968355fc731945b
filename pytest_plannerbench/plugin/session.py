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
from pytest_plannerbench.plugin.options import only_lists
from pytest_plannerbench.plugin.selection import Shard, named_cases, with_exact_tracks, without_ignored
from pytest_plannerbench.plugin.study import Group, Study, Summary
from pytest_plannerbench.running.helper_pool import helper_pool

_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow", "xfailed": "yellow"}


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
    """Makes pytest's items of a study's cases, in the controller and in each worker, and ends with its summary."""

    def __init__(self, config: pytest.Config, target: Target) -> None:
        self._config = config
        self._worker: dict[str, Any] | None = getattr(config, "workerinput", None)
        given = self._worker["plannerbench"] if self._worker else {}
        # A path among the options can give a worker another root than the controller's.
        self._root = Path(given.get("root", config.rootpath))
        shard = config.getoption("--shard")
        self._shard = None if shard is None else Shard.parse(shard)
        self._study = _load_study(config, target, given.get("study"))
        starts = [config.invocation_params.dir, self._root]
        cases = named_cases(self._study.cases(), config.option.file_or_dir or [], starts)
        self._cases = without_ignored(cases, config.option.ignore or [], config.option.ignore_glob or [], starts[0])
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
        self._session: pytest.Session | None = None
        self._has_enough = False
        self._only_listing = only_lists(config)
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
    def pytest_sessionstart(self, session: pytest.Session) -> Generator[None, None, None]:
        self._session = session
        yield
        # Not through pytest_report_header, which -q would silence along with the warnings.
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal:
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
                nodeid=self._node_id(group),
                study=self._study,
                cases=list(members),
            )
            for group, members in groupby(cases, key=lambda case: case.group)
        ]
        return pytest.CollectReport(collector.nodeid, "passed", None, files)

    def _node_id(self, group: Group) -> str:
        """pytest reads it from the root and the user pastes it from here, so it is relative only if both agree."""
        agree = self._root == self._config.invocation_params.dir and group.path.is_relative_to(self._root)
        path = group.path.relative_to(self._root) if agree else group.path
        return f"{path}::{group.label}" if group.shares_path else str(path)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """After -k and -m have had their say."""
        ours = [item for item in items if isinstance(item, CaseItem)]
        if not (self._shard and self._shard_early):
            self._asked = [item.case for item in ours]
            if self._shard:
                items[:] = ours = self._shard.take(ours, lambda item: item.case)
        order_key = self._study.order_key
        if order_key:
            items[:] = sorted(ours, key=lambda item: order_key(item.case))
            self._study.expect(self._asked)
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
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        """The controller collects nothing itself, and so learns only here what -k and -m have left."""
        if self._study.order_key and not self._data:
            left = set(ids)
            groups = {group: self._node_id(group) for group in {case.group for case in self._cases}}
            self._study.expect([case for case in self._cases if f"{groups[case.group]}::{case.name}" in left])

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
        ours = getattr(report, "plannerbench", None)
        if not ours:
            return None
        category = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        return category, ours["letter"], (ours["word"], {_COLOURS[category]: True})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        ours = getattr(report, "plannerbench", None)
        if self._worker or not ours:
            return
        self._stopped |= ours["word"] == "STOPPED"
        if ours["data"]:
            self._data.append(ours["data"])
            if self._study.has_seen_enough(ours["data"]):
                self._leave_out_the_rest()

    def _leave_out_the_rest(self) -> None:
        """Start no further item. Those that xdist has handed out already still run."""
        assert self._session
        self._has_enough = True
        distribution = self._config.pluginmanager.get_plugin("dsession")
        if distribution:
            distribution.shouldstop = distribution.shouldstop or "the study has its answer"
        else:
            del self._session.items[len(self._data) :]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except KeyboardInterrupt as interruption:
            # xdist stops with an exception of its own, which is no interruption where the study asked for it.
            if self._has_enough and type(interruption) is not KeyboardInterrupt:
                return True
            raise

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
            self._summary = Summary("Interrupted. Finished results are kept; add --skip-existing to go on from here.")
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
