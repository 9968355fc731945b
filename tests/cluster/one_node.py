"""A real Slurm cluster of one node, which listens on loopback only and keeps all its files in one folder."""

import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from bench import eventually

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "scancel", "scontrol", "sinfo", "squeue")
PATH = f"{os.environ['PATH']}:/usr/sbin"
HOST = socket.gethostname().partition(".")[0]
CONFIGURATION = """
ClusterName=plannerbench
SlurmctldHost={host}({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=2
ReturnToService=2
KillWait=5
NodeName={host} NodeAddr={address} CPUs=2 RealMemory=8000 State=UNKNOWN
PartitionName=short Nodes={host} Default=YES MaxTime=60 State=UP
"""


def obstacle():
    """Why no cluster can be started here, or None."""
    if absent := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        return f"Slurm is not installed (no {absent[0]}): apt install munge slurmctld slurmd slurm-client"
    try:
        addresses = {found[4][0] for found in socket.getaddrinfo(socket.gethostname(), None, socket.AF_INET)}
    except socket.gaierror:
        return f"Slurm listens on the address of the host name, and {HOST} has none"
    if not all(ipaddress.ip_address(address).is_loopback for address in addresses):
        return f"Slurm listens on the address of the host name, and {HOST} is not loopback: {addresses}"
    return None


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.variables = {"SLURM_CONF": str(folder / "slurm.conf")}

    def env(self, base):
        """Without what would send a job to the site's own cluster."""
        return {
            name: value for name, value in base.items() if not name.startswith(("SLURM", "SBATCH"))
        } | self.variables

    def ask(self, *command):
        env = self.env(os.environ) | {"PATH": PATH}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60).stdout.strip()

    def queue(self, *options):
        return self.ask("squeue", "--noheader", "--array", "--format=%j %T", *options).splitlines()

    def drain(self):
        assert eventually(lambda: not self.queue(), 180), (self.ask("squeue"), self.logs())

    def clear(self):
        jobs = self.ask("squeue", "--noheader", "--format=%F").split()
        if jobs:
            self.ask("scancel", *jobs)
            self.drain()

    def logs(self):
        return "\n".join(f"{path.name}:\n{path.read_text()[-1500:]}" for path in self.folder.glob("*.log"))

    @contextmanager
    def daemon(self, name, *arguments):
        with open(self.folder / f"{name}.log", "w") as log:
            command = [shutil.which(name, path=PATH), *arguments]
            process = subprocess.Popen(command, env=self.env(os.environ), stdout=log, stderr=log, cwd=self.folder)
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def running_cluster():
    with ExitStack() as stack:
        # munged wants a socket that everyone can reach, and pytest's own folders are private.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp")))
        cluster = _configured(folder)
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        stack.enter_context(cluster.daemon("munged", "-F", *(f"--{k}={folder}/munge.{v}" for k, v in files.items())))
        assert eventually((folder / "munge.socket").exists), cluster.logs()
        daemons = [stack.enter_context(cluster.daemon(name, "-D")) for name in ("slurmctld", "slurmd")]
        assert eventually(lambda: cluster.ask("sinfo", "--noheader", "--format=%t") == "idle", 60), cluster.logs()
        sockets = [each for daemon in daemons for each in psutil.Process(daemon.pid).net_connections()]
        assert all(ipaddress.ip_address(each.laddr.ip).is_loopback for each in sockets), sockets
        try:
            yield cluster
        finally:
            cluster.clear()


def _configured(folder):
    folder.chmod(0o755)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    for name in ("state", "spool"):
        (folder / name).mkdir()
    address = socket.gethostbyname(socket.gethostname())
    with socket.create_server((address, 0)) as first, socket.create_server((address, 0)) as second:
        ports = {"controller_port": first.getsockname()[1], "node_port": second.getsockname()[1]}
    text = CONFIGURATION.format(host=HOST, address=address, user=getpass.getuser(), folder=folder, **ports)
    (folder / "slurm.conf").write_text(text)
    return Cluster(folder)
