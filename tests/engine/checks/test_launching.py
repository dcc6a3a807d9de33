import os
import signal

import psutil
from xmodel_harness.engine.checks import launching


def test_a_fork_server_that_does_not_heed_the_request_to_stop_is_killed(monkeypatch):
    monkeypatch.setattr(launching, "_SECONDS_TO_STOP", 0.1)
    server = launching.ForkServer()
    server.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
    server.close()
    assert server.process.returncode == -signal.SIGKILL


def test_workers_that_are_dismissed_as_they_start_end_by_themselves(tmp_path):
    server = launching.ForkServer()
    (sweep := tmp_path / "sweep").mkdir()
    for number in range(20):
        server.new_worker(str(sweep / str(number))).close()
    server.close()
    assert server.process.returncode == 0
    assert not sweep.exists()
    assert not [p for p in psutil.pids() if _group_of(p) == server.process.pid]


def _group_of(process):
    try:
        return os.getpgid(process)
    except ProcessLookupError:
        return None
