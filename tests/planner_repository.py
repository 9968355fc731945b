"""A git repository with a planner for the corridor task, whose every build leaves a line in a tally."""

import subprocess

GOOD = "(go hall study)\n(go study attic)\n"
LONG = "(go hall study)\n(go study hall)\n" + GOOD


class PlannerRepository:
    """`root/toy` is the repository, on the branch `main`."""

    def __init__(self, root):
        self.path = root / "toy"
        self._tally = root / "tally"
        self.path.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, cwd=self.path, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, plan=GOOD, script=""):
        """Commit a planner that gives this plan, and whose build first runs this shell script."""
        (self.path / "route").write_text(plan)
        (self.path / "make.sh").write_text(f"echo >> '{self._tally}'\n{script}\ncp route product\n")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change the planner")
        return self.git("rev-parse", "HEAD")

    def planner(self, revision="main", **source):
        source = {"git": str(self.path), "revision": revision, "build": ["sh", "make.sh"]} | source
        return {"source": source, "command": ["cp", "{source}/product", "{plan}"]}

    def builds(self):
        """How many builds have started."""
        return self._tally.read_text().count("\n") if self._tally.exists() else 0
