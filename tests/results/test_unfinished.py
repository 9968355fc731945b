"""Whether a run that has a marker still goes on."""

import sys
import time

import pytest
from msgspec.structs import replace

from pytest_plannerbench.results.unfinished import is_running, pid_namespace

# Above the highest that Linux gives out.
NO_SUCH_PID = 2**22 + 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has PID namespaces")
def test_a_run_in_another_container_is_live_until_long_after_its_limit(bench):
    marker = bench.solve("write()")

    def with_run(**changes):
        return replace(marker, run=replace(marker.run, **changes))

    elsewhere = pid_namespace() + 1
    assert is_running(marker)
    assert not is_running(with_run(pid=NO_SUCH_PID))
    assert not is_running(with_run(pid=NO_SUCH_PID, pid_namespace=None))
    assert is_running(with_run(pid=NO_SUCH_PID, pid_namespace=elsewhere))
    assert not is_running(with_run(pid_namespace=elsewhere, started=time.time() - 3600))
