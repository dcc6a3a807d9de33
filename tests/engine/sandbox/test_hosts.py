"""The same verdicts whatever the host: its limits, its kernel, its disk, a killed worker."""

import os
import signal
import subprocess

import psutil
import pytest
from machines import FALLBACK_EXTENDED, WAYS, sleepers, under_filter, without_namespaces
from study import COMMAND, PYTHON, C, started, wait_for
from xmodel_harness.engine.sandbox.census import Census
from xmodel_harness.engine.sandbox.clock import Clock
from xmodel_harness.events.plan import Limits

DEEP = """#include <stdio.h>
int depth(int n) { volatile char frame[100] = {1}; return n ? depth(n - 1) + frame[0] : 0; }
int main(void) { puts(depth(1000000) == 1000000 ? "ok" : "no"); }
"""


def after(shell, command=(COMMAND,)):
    return ("sh", "-c", f'{shell} && exec "$@"', "-", *command)


@pytest.mark.extended
def test_the_shells_limits_change_no_verdict(study):
    study.settings["cohorts"] = {"c": C}
    study.task("t", DEEP)
    run = study.run(command=after("ulimit -Ss 1024 && ulimit -Sn 20"))
    assert run.column("final_status") == ["green"]


@pytest.mark.parametrize(("limit", "name"), [("-n 12", "ulimit -n"), ("-s 8192", "stack_mb")])
def test_a_hard_limit_that_is_too_low_is_named(study, limit, name):
    study.task("t", "echo ok")
    powerless = ("unshare", "-U", COMMAND)  # Root could raise it.
    assert name in study.refusal(command=after(f"ulimit {limit}", powerless))


@pytest.mark.extended
def test_the_order_of_a_set_is_the_same_each_time(study):
    study.settings |= {"max_turns": 1, "cohorts": {"py": PYTHON}}
    for number in range(4):
        study.task(f"t{number}", f"print(*set('abcdefghijklm'))  # {number}")
    assert len({check["feedback"] for check in study.run().checks()}) == 1


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.extended
def test_a_runaway_writer_fails_alone_on_a_small_disk(study, tmp_path, way):
    (small := tmp_path / "small").mkdir()
    mount = f"mount -t tmpfs -o size=200m none {small} && export TMPDIR={small}"
    study.settings |= {"max_turns": 1, "limits": {"disk_mb": 300}}
    study.task("greedy", "yes > out.txt")
    study.task("modest", "sleep 0.2; head -c 9000000 /dev/zero > file && echo ok")
    run = study.run(command=("unshare", "-Urm", *after(mount, WAYS[way])))
    assert "MB of files" in run.checks("greedy")[0]["feedback"]
    assert "feedback" not in run.checks("modest")[0]


@pytest.mark.extended
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("victims", ["the harness", "the harness and its workers"])
def test_no_program_outlives_a_kill(study, tmp_path, victims, way):
    nap = f"88.{os.getpid()}"
    escape = "setsid" if victims == "the harness" or way == "namespaces" else ""
    study.settings["cohorts"]["sh"]["timeout"] = 80
    study.task("t", f"{escape} sleep {nap} & sleep {nap}")
    (scratch := tmp_path / "scratch").mkdir()
    command = [*WAYS[way], *study.arguments()]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        wait_for(lambda: len(sleepers(nap)) == 2)
        workers = psutil.Process(process.pid).children() if "workers" in victims else ()
        process.send_signal(signal.SIGSTOP)
        for victim in (*workers, process):
            victim.kill()
    wait_for(lambda: not sleepers(nap), patience=20)
    wait_for(lambda: workers or not os.listdir(scratch))


def test_a_killed_worker_is_replaced_by_one_with_all_the_cores(study):
    nap, flags = f"66.{os.getpid()}", study.write("flags/none", "").parent
    study.settings["cohorts"]["sh"] |= {"uses": ["flags"], "timeout": 80}
    for number in range(3):
        program = f"[ -e {flags}/killed ] || sleep {nap}; nproc # {number}"
        study.task(f"t{number}", program, expected_stdout=f"{len(os.sched_getaffinity(0))}\n")
    with started(*study.arguments()) as (process, run):
        wait_for(lambda: sleepers(nap))
        (flags / "killed").touch()
        for worker in psutil.Process(process.pid).children():
            worker.kill()
        assert process.wait(60) == 0
    assert run.column("turns_to_green") == ["1"] * 3


def test_time_in_which_the_worker_itself_was_paused_is_not_counted():
    census = Census(Limits(), timeout=1, disk_used=lambda: 0, clock=Clock())
    assert census.broken_limit(since_last=600) is None
    limits = [census.broken_limit(since_last=0.5) for _ in range(40)]
    assert limits[-1] == "timeout after 1s"


OLD_LANDLOCK = {
    "moves": "os.mkdir('d'); open('a', 'w'); os.rename('a', 'd/a'); os.link('d/a', 'b')",
    "emptying": "try: os.open('{library}', os.O_TRUNC)\nexcept PermissionError: pass",
}


@pytest.mark.extended
@pytest.mark.parametrize("way", WAYS)
def test_the_first_landlock_allows_moves_and_denies_truncation(study, tmp_path, way):
    """This kernel enforces only what it is told to handle, so it acts as the first one did."""
    (tmp_path / "old").mkdir()
    (tmp_path / "old/sitecustomize.py").write_text(
        "import py_landlock; py_landlock.get_abi_version = lambda: 1"
    )
    library = study.write("library", "code")
    study.settings["cohorts"] = {"py": PYTHON | {"uses": ["library"]}}
    for name, action in OLD_LANDLOCK.items():
        study.task(name, f"import os\n{action.format(library=library)}\nprint('ok')")
    run = study.run(command=WAYS[way], env={"PYTHONPATH": str(tmp_path / "old")})
    assert run.column("turns_to_green") == ["1", "1"] and library.read_text() == "code"
    assert ("signals" in run.events("sweep_started")[0]["protections"]) == (way == "namespaces")


REFUSALS = {
    "mounts, as on Ubuntu": under_filter("f.errno('mount', errno.EPERM)"),
    "a second listener": under_filter(
        "f = seccompy.Filter(flags=seccompy.FilterFlag.NEW_LISTENER); f.notify('acct')"
    ),
}


@pytest.mark.extended
@pytest.mark.parametrize("refused", REFUSALS)
def test_a_host_that_refuses_one_protection_keeps_the_others(study, refused):
    study.task("t", f"cat {study.folder}/spec.md || echo ok")
    run = study.run(command=REFUSALS[refused])
    missing = {"namespaces", "file metadata"} - set(run.events("sweep_started")[0]["protections"])
    assert missing == {"namespaces" if "mounts" in refused else "file metadata"}
    assert run.column("final_status") == ["green"]


def test_a_host_on_which_no_denial_could_be_seen_is_refused(study):
    study.task("t", "echo ok > /tmp/out && cat /tmp/out")
    message = study.refusal(command=without_namespaces(REFUSALS["a second listener"]))
    assert "how to allow namespaces" in " ".join(message.split())


@pytest.mark.extended
def test_without_landlock_it_refuses_and_names_the_way_out(study):
    command = under_filter("f.errno('landlock_create_ruleset', errno.ENOSYS)")
    study.task("t", "echo ok")
    assert "--no-confinement" in study.refusal(command=command)
    assert study.run("--no-confinement", command=command).status == "ok"


@pytest.mark.parametrize("way", FALLBACK_EXTENDED)
def test_a_deleted_file_that_is_still_open_counts_once(study, way):
    study.settings |= {"max_turns": 1, "limits": {"disk_mb": 8}}
    hold = "exec 3>f 4>&3 5>&3; rm f; head -c 6000000 /dev/zero >&3; "
    study.task("modest", hold + "sleep 0.2; echo ok")
    study.task("greedy", hold + "head -c 6000000 /dev/zero >g; sleep 0.2; echo ok")
    assert study.run(command=WAYS[way]).column("final_status") == ["turn_limit", "green"]
