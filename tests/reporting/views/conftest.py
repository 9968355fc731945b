import json

import pytest


@pytest.fixture
def build(sweep, capsys):
    """Builds a view of the sweep as `report/paper/`, and returns its `view.json`, or the message if `code` is 2."""

    def build(view, *flags, code=0, plots=False):
        path = sweep.sandbox.root.parent / "paper.json"
        path.write_text(view if isinstance(view, str) else json.dumps(view))
        found = sweep.command("report", "--view", path, *flags, *([] if plots else ["--no-plots"]))
        message = capsys.readouterr().err
        assert found == code, message
        return message if code else json.loads(sweep.read("report/paper/view.json"))

    return build
