"""The GitHub workflow in docs/ci.md."""

import re
import subprocess

from bench import ROOT, require_tool


def workflow():
    (text,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    return text


def test_it_passes_actionlint():
    require_tool("actionlint")
    done = subprocess.run(["actionlint", "-"], input=workflow(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_it_needs_nothing_that_a_forks_pull_request_lacks():
    assert re.findall(r"\b(?:vars|secrets)\.\w+|: write\b", workflow()) == []
