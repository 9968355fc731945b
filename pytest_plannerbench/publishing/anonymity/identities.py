"""Gathers what could tell who made a sweep: its users, hosts, accounts, folders and repositories."""

import os
import pwd
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.publishing.packing.sources import Sources

USER = "<user>"
HOME = "<home>"
URL = "<url>"
ACCOUNT = "<account>"

# The start of a path up to a user's name, as most systems spell it.
HOME_FOLDER = re.compile(r"/(?:home\w{0,8}|Users)/(?P<user>[\w.@-]+)")
_ACCOUNT_OPTION = re.compile(r"(?:--account[= ]|(?<!\S)-A ?)\s*[\"']?([\w.-]+)")


class Identities:
    """What to hide, each with what takes its place.

    Attributes:
        names: users, hosts and accounts, in lower case.
        places: folders and the addresses of repositories.
        hosts: the hosts as results spell them. Each has a number, so that tables can still tell them apart.
    """

    def __init__(self, sources: Sources, more_names: Sequence[str]) -> None:
        self.names: dict[str, str] = {}
        self.places: dict[str, str] = {}
        self.hosts: dict[str, str] = {}
        self._add_names(more_names, "<hidden>")
        self._add_hosts(row.host for row in sources.rows)
        self._add_users(sources.sandbox.root)
        self._add_folder(str(sources.sandbox.root), "<sandbox>")
        self._add_folder(str(sources.experiment or ""), "<experiment>")
        if sources.recorded:
            self._add_folder(sources.recorded.experiment_dir, "<experiment>")
            self._add_settings(sources.recorded.settings)
        for planner in sources.planners:
            self._add_planner(planner)
        for folder in sources.task_folders():
            self._add_folder(folder, "<tasks>")
        self._add_folder(sys.prefix, "<python>")

    def _add_names(self, names: Iterable[str | None], placeholder: str) -> None:
        for name in names:
            if name and name.strip():
                self.names.setdefault(name.strip().lower(), placeholder)

    def _add_hosts(self, recorded: Iterable[str]) -> None:
        for host in dict.fromkeys([*recorded, os.uname().nodename]):
            if not host:
                continue
            self.hosts[host] = f"host-{len(self.hosts) + 1}"
            self._add_names([host], self.hosts[host])
            machine, _, site = host.partition(".")
            if not machine.isdigit():
                self._add_names([machine], self.hosts[host])
                self._add_names([site if "." in site else None], "<site>")

    def _add_users(self, sandbox: Path) -> None:
        """The one who makes the bundle, and the one whose sandbox it is."""
        self._add_names(map(os.environ.get, ("USER", "LOGNAME", "SUDO_USER")), USER)
        self._add_names(map(os.environ.get, ("SBATCH_ACCOUNT", "SLURM_JOB_ACCOUNT")), ACCOUNT)
        self._add_folder(os.path.expanduser("~"), HOME)
        for uid in (os.getuid(), sandbox.stat().st_uid):
            with suppress(KeyError):  # a container's user may have no entry
                entry = pwd.getpwuid(uid)
                self._add_names([entry.pw_name, entry.pw_gecos.partition(",")[0]], USER)
                self._add_folder(entry.pw_dir, HOME)

    def _add_settings(self, settings: Settings) -> None:
        slurm = settings.slurm
        lines = "\n".join([*slurm.extra_directives, *slurm.setup])
        self._add_names([slurm.account, *_ACCOUNT_OPTION.findall(lines)], ACCOUNT)
        self._add_folder(settings.sandbox_dir, "<sandbox>")
        self._add_folder(settings.build_dir, "<builds>")

    def _add_planner(self, planner: Planner) -> None:
        self._add_folder(planner.config_dir, "<planners>")
        for text in (planner.executable or "", *planner.command, *planner.env.values()):
            self._add_names(HOME_FOLDER.findall(text), USER)
        if planner.source:
            self._add_folder(planner.source.directory, "<source>")
            if planner.source.is_local:
                self._add_folder(planner.source.git, URL)
            else:
                self.places[planner.source.git] = URL

    def _add_folder(self, folder: str | None, placeholder: str) -> None:
        """A folder as it is spelled and as it really is. One in a home also gives away a user, as on a cluster."""
        if not folder or not os.path.isabs(folder):
            return
        for path in (folder.rstrip("/"), os.path.realpath(folder)):
            if path not in ("", "/", "/usr", "/usr/local"):
                self.places.setdefault(path, placeholder)
                self._add_names(HOME_FOLDER.findall(path), USER)
