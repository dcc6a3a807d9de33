import os
import signal

from xmodel_harness.engine.checks import local


def test_a_worker_that_does_not_heed_the_request_to_stop_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "_SECONDS_TO_STOP", 0.1)
    worker = local._Worker(str(tmp_path / "sweep" / "worker"), 1)
    worker.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, worker.process.pid, os.WSTOPPED)
    worker.close()
    assert worker.process.returncode == -signal.SIGKILL
