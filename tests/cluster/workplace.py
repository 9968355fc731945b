"""A bench whose commands run in this process, and whose git and pip cannot reach a network."""

import os
import shlex
import subprocess

from bench import DOMAIN, PROBLEM, Bench

from pytest_plannerbench.cli.main import main


class Workplace(Bench):
    def __init__(self, root, monkeypatch, capfd):
        super().__init__(root)
        self._capture = capfd
        offline = {"GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_GLOBAL": os.devnull, "PIP_NO_INDEX": "1"}
        self.env |= offline
        for name, value in (offline | {"PATH": self.env["PATH"]}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(root)

    def cli(self, *arguments, code=0):
        """What it printed, on both streams."""
        self._capture.readouterr()
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as refusal:
            status = refusal.code
        output = "".join(self._capture.readouterr())
        assert status == code, output
        return output

    def generate(self, *options, code=0):
        return self.cli("generate", "--exp-dir", self.exp, *options, code=code)

    def sweep(self):
        """Generate, and make the runs of `cmds/` in this process."""
        self.generate()
        for line in (self.sandbox / "cmds/generated_cmds.sh").read_text().splitlines()[1:]:
            words = shlex.split(line)
            self.cli(*words[words.index("solve") :])

    def commands(self, tag):
        return (self.sandbox / f"cmds/{tag}.txt").read_text().splitlines()

    def directives(self, name):
        lines = (self.sandbox / f"slurm/{name}.sbatch").read_text().splitlines()
        return [line.removeprefix("#SBATCH ") for line in lines if line.startswith("#SBATCH")]

    def run_element(self, name, index, *variables):
        script = self.sandbox / f"slurm/{name}.sbatch"
        return self.run("env", f"SLURM_ARRAY_TASK_ID={index}", *variables, "bash", script)

    def commit(self, repository, files=None):
        """Makes the repository if need be, and gives the new commit's hash."""
        files = files or {"corridor/domain.pddl": DOMAIN, "corridor/p1.pddl": PROBLEM}
        for name, text in files.items():
            self.write(f"{repository}/{name}", text)
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-m."],
        ):
            self.git(repository, *step)
        return self.git(repository, "rev-parse", "HEAD")

    def git(self, folder, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root / folder, capture_output=True, text=True, check=True)
        return done.stdout.strip()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
