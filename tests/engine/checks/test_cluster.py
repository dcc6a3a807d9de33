"""A real Dask scheduler and workers, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
import trustme
from study import harness, model_server, started, wait_for, workload
from xmodel_harness.engine.checks.cluster import _await_threads, require_privacy
from xmodel_harness.events.errors import InputError


@contextmanager
def cluster(folder, worker_envs, env=None, protocol="tcp"):
    env = os.environ | (env or {})
    address_file = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--protocol", protocol, "--scheduler-file", address_file]
    common += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(role, *flags, extra_env):
            log = folder / f"{role}{len(os.listdir(folder))}.log"
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *common, *flags]
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen(command, env=env | extra_env, stderr=output)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process, log

        start("scheduler", "--port", "0", extra_env={})
        flags = ("--no-nanny", "--nthreads", "1", "--local-directory", folder)
        workers = [start("worker", *flags, extra_env=each) for each in worker_envs]
        wait_for(lambda: all("Registered to" in log.read_text() for _, log in workers))
        yield json.loads(address_file.read_text())["address"], [process for process, _ in workers]


@pytest.mark.extended
def test_a_sweep_survives_a_killed_worker_with_the_scores_of_a_local_run(study, tmp_path):
    with model_server(latency=0.02) as url, cluster(tmp_path, [{}, {}]) as (address, workers):
        workload(study, url, tasks=36)
        study.write("tasks/t000.reference.sh", "echo 0")
        local = study.run()
        with started(*study.arguments("--cluster", address, "--token-budget", 20_000)) as (
            process,
            run,
        ):
            wait_for(lambda: len(run.checks()) >= 10)
            workers[0].kill()
            assert process.wait(120) == 0
        harness("resume", run, "--cluster", address, "--token-budget", 10**9)
        assert run.text("scores.csv") == local.text("scores.csv")
        assert (
            run.events("sweep_started")[0]["protections"]
            == local.events("sweep_started")[0]["protections"]
        )
        assert "1 of 1" in harness("verify", study.file, "--cluster", address).stdout
        assert harness("recheck", run, "--cluster", address).stdout.startswith("0 of 120")


@pytest.mark.extended
def test_over_tls_checks_are_confined_and_a_different_toolchain_is_refused(study, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "me.pem"
    )
    prefix = "DASK_DISTRIBUTED__COMM__TLS__"
    env = {
        f"{prefix}{role}__CERT": str(tmp_path / "me.pem")
        for role in ("SCHEDULER", "WORKER", "CLIENT")
    }
    env[f"{prefix}CA_FILE"] = str(tmp_path / "ca.pem")
    theirs = study.write("theirs/sh", '#!/bin/sh\nexec /bin/sh "$@"\n', executable=True)
    path = {"PATH": f"{theirs.parent}:{os.environ['PATH']}"}
    study.task("t", f"cat {study.folder}/tasks/t.task.json 2>/dev/null || echo ok")
    with cluster(tmp_path, [path], env, "tls") as (address, _):
        assert "its toolchain differs" in study.refusal("--cluster", address, env=env)
        assert study.run("--cluster", address, env=env | path).column("final_status") == ["green"]


def test_it_waits_until_workers_have_stopped_joining(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    joined = iter([{}, {}, {"a": 2}, {"a": 2, "b": 3}, {"a": 2, "b": 3}])
    assert _await_threads(SimpleNamespace(nthreads=lambda: next(joined)), "here") == 5


@pytest.mark.parametrize("address", ["tcp://192.0.2.1:8786", "scheduler.invalid:8786", "0.0.0.0:1"])
def test_an_address_off_loopback_needs_tls(address):
    with pytest.raises(InputError, match="needs TLS"):
        require_privacy(address)


@pytest.mark.extended
def test_a_refusal_leaves_nothing_waiting_for_the_cluster(study, tmp_path):
    study.settings["cohorts"]["sh"]["timeout"] = 3000
    study.serve("http://127.0.0.1:9/v1", api_key_env="NO_SUCH_KEY")
    for number in range(50):
        study.task(f"t{number}", references={"sh": "sleep 2000"})
    script = """import sys
from xmodel_harness.engine import api
try:
    api.run(sys.argv[1], cluster=sys.argv[2])
except api.InputError as error:
    print(error)"""
    with cluster(tmp_path, [{}]) as (address, _):
        done = harness(study.save(), address, command=(sys.executable, "-c", script))
    assert "NO_SUCH_KEY" in done.stdout
