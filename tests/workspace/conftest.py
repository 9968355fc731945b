import pytest
from cluster.workplace import Workplace


@pytest.fixture
def bench(tmp_path, monkeypatch, capfd):
    return Workplace(tmp_path, monkeypatch, capfd)
