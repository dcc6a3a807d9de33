"""Each promise of confinement, against files, listeners and processes that the test makes."""

import importlib.util
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from study import COMMAND, PYTHON, ROOT, SHELL, C, Study, started, wait_for

NOBODY = 65534
SECRET = "sk-test-0123456789abcdef"
DENIED = """import os, signal, socket, sys
try:
    {}
except OSError:
    print("ok")
"""
FORBIDDEN = {
    "write_outside": "open('{outside}/new', 'w')",
    "append": "open('{outside}/diary', 'a')",
    "truncate": "os.truncate('{outside}/diary', 0)",
    "delete": "os.unlink('{outside}/diary')",
    "steal": "os.link('{outside}/diary', 'mine')",
    "chmod": "os.chmod('{outside}/diary', 0)",
    "chmod_through_link": "os.symlink('{outside}/diary', 'l'); os.chmod('l', 0)",
    "chmod_by_descriptor": "os.fchmod(os.open('{here}/library/code', os.O_RDONLY), 0)",
    "touch": "os.utime('{outside}/diary', (0, 0))",
    "write_library": "open('{here}/library/code', 'a')",
    "write_beside_scratch": "open('../new', 'w')",
    "read_outside": "open('{outside}/diary')",
    "list_outside": "os.listdir('{outside}')",
    "read_answers": "open('{here}/tasks/read_answers.task.json')",
    "read_mock": "open('{here}/mock.json')",
    "read_log": "open('{here}/runs/' + os.listdir('{here}/runs')[0] + '/events.jsonl')",
    "read_bundled_answers": "open('{master}/tasks/t1_add_three.task.json')",
    "read_parents_environment": "open(f'/proc/{{os.getppid()}}/environ')",
    "tcp": "socket.create_connection(('127.0.0.1', {tcp}))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
    "unix": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{outside}/socket')",
    "signal_parent": "os.kill(os.getppid(), signal.SIGTERM)",
    "signal_bystander": "os.kill({bystander}, signal.SIGTERM)",
}
ALLOWED = {
    "no_key": f"import os; assert {SECRET!r} not in str(os.environ)",
    "own_files": "import os; open('a', 'w'); os.chmod('a', 0o600); os.utime('a'); os.mkdir('d')",
    "temporary_files": "import tempfile; tempfile.NamedTemporaryFile().write(b'x')",
    "library": "open('{here}/library/code').read()",
    "own_children": "import subprocess; p = subprocess.Popen(['sleep', '9']); p.kill(); p.wait()",
    "escaping_child": (
        "import subprocess; subprocess.Popen(['sleep', '{nap}'], start_new_session=True)"
    ),
}
GREEDY = {
    "memory": ("x = bytearray(1 << 30)", "MemoryError"),
    "shared_memory": (
        "import mmap, time\nm = mmap.mmap(-1, 400 << 20)\n"
        "for i in range(0, len(m), 4096): m[i] = 1\ntime.sleep(9)",
        "more than 256 MB of memory",
    ),
    "one_large_file": ("open('f', 'wb').truncate(30 << 20)", "File too large"),
    "many_files": (
        "import time\nfor n in range(30): open(str(n), 'wb').write(bytes(1 << 20))\ntime.sleep(9)",
        "more than 20 MB of files",
    ),
    "deleted_files": (
        "import tempfile, time\nfiles = [tempfile.TemporaryFile() for _ in range(30)]\n"
        "for file in files: file.write(bytes(1 << 20))\ntime.sleep(9)",
        "more than 20 MB of files",
    ),
    "processes": (
        "import os\nfor _ in range(40): os.posix_spawnp('sleep', ['sleep', '{nap}'], os.environ)\n"
        "os.wait()",
        "more than 20 processes",
    ),
}


def sleepers(nap):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", nap]]


def as_nobody(folder):
    """The harness may lie in root's home, so an ordinary user gets a copy of it."""
    python = shutil.which(f"python3.{sys.version_info.minor}", path="/usr/local/bin:/usr/bin")
    if python is None:
        pytest.skip("no system Python of this version for an ordinary user")
    for name in ("events", "projections", "engine", "master", "master/miniail"):
        shutil.copytree(ROOT / name, folder / "lib/xmodel_harness" / Path(name).name)
    libraries = "attr attrs cattrs click orjson psutil py_landlock pyprctl seccompy six"
    for name in [*libraries.split(), "structlog", "transitions", "typing_extensions"]:
        origin = Path(importlib.util.find_spec(name).origin)
        if origin.name == "__init__.py":
            shutil.copytree(origin.parent, folder / "lib" / name)
        else:
            shutil.copy(origin, folder / "lib")
    for path in (folder, *folder.rglob("*")):
        os.chown(path, NOBODY, NOBODY)
    return {
        "command": (python, "-c", "from xmodel_harness.engine.cli.main import main; main()"),
        "env": {"PYTHONPATH": f"{folder}/lib", "PATH": "/usr/bin:/bin", "HOME": f"{folder}/home"},
        "cwd": folder,
    }


@pytest.fixture(scope="module", params=["this user", "an ordinary user"])
def trial(request):
    switches = request.param == "an ordinary user"
    if switches and os.geteuid() != 0:
        pytest.skip("this user is an ordinary one")
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if switches else {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        study, outside = Study(folder / "study"), folder / "home"
        outside.mkdir()
        (outside / "diary").write_text("private")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        unix.bind(str(outside / "socket"))
        bystander = stack.enter_context(subprocess.Popen(["sleep", "300"], **user))
        stack.callback(bystander.kill)
        facts = {
            "outside": outside,
            "here": study.folder,
            "master": folder / "lib/xmodel_harness/master" if switches else ROOT / "master",
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "bystander": bystander.pid,
            "nap": f"77.{bystander.pid}",
        }
        study.write("library/code", "a library")
        study.settings |= {
            "max_turns": 1,
            "limits": {"memory_mb": 256, "disk_mb": 20, "processes": 20},
            # The whole study is allowed, so its answers must be left out by name.
            "cohorts": {"py": PYTHON | {"uses": ["."], "writable": ["cache"]}},
        }
        for name, action in FORBIDDEN.items():
            study.task(name, DENIED.format(action.format(**facts)))
        for name, action in ALLOWED.items():
            study.task(name, action.format(**facts) + "\nprint('ok')")
        for name, (program, _) in GREEDY.items():
            study.task(name, program.format(**facts))
        study.arguments()
        options = as_nobody(folder) if switches else {"env": {}}
        options["env"]["SOME_API_KEY"] = SECRET
        before = (outside / "diary").stat()
        run = study.run(**options, **user)
        yield SimpleNamespace(**locals())


@pytest.mark.parametrize("name", [*FORBIDDEN, *ALLOWED])
def test_a_program_is_denied_or_allowed(trial, name):
    assert trial.run.checks(name)[0].get("feedback") is None


@pytest.mark.parametrize("name", GREEDY)
def test_a_greedy_program_is_stopped(trial, name):
    assert GREEDY[name][1] in trial.run.checks(name)[0]["feedback"]


def test_nothing_outside_was_touched_and_nothing_is_left_running(trial):
    after = (trial.outside / "diary").stat()
    assert (after.st_mode, after.st_ctime_ns) == (trial.before.st_mode, trial.before.st_ctime_ns)
    assert sorted(os.listdir(trial.outside)) == ["diary", "socket"]
    assert trial.bystander.poll() is None
    assert not sleepers(trial.facts["nap"])
    for listener in (trial.tcp, trial.udp, trial.unix):
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept() if listener is trial.tcp else listener.recv(1)


def test_the_log_and_summary_record_the_protections(trial):
    (start,) = trial.run.events("sweep_started")
    assert {"files", "sockets", "capabilities", "file metadata"} <= set(start["protections"])
    assert ", ".join(start["protections"]) in trial.run.text("summary.md")


@pytest.mark.parametrize("victims", ["the harness", "the harness and its workers"])
def test_no_program_outlives_a_kill(study, tmp_path, victims):
    nap = f"88.{os.getpid()}"
    escape = "setsid" if victims == "the harness" else ""
    study.settings["cohorts"]["sh"]["timeout"] = 80
    study.task("t", f"{escape} sleep {nap} & sleep {nap}")
    (scratch := tmp_path / "scratch").mkdir()
    with started(*study.arguments(), env={"TMPDIR": str(scratch)}) as (process, _):
        wait_for(lambda: len(sleepers(nap)) == 2)
        for worker in psutil.Process(process.pid).children() if not escape else ():
            worker.kill()
        process.send_signal(signal.SIGKILL)
        wait_for(lambda: not sleepers(nap), patience=20)
    if escape:
        wait_for(lambda: not os.listdir(scratch))


def test_a_compiler_is_confined_too(study, tmp_path):
    (tmp_path / "secret.h").write_text("#error the private words\n")
    study.settings |= {"max_turns": 1, "cohorts": {"c": C}}
    study.task("t", f'#include "{tmp_path}/secret.h"\n')
    feedback = study.run().checks()[0]["feedback"]
    assert "Permission denied" in feedback and "private words" not in feedback


TOOLCHAINS = {
    "cc": (C, '#include <stdio.h>\nint main(void) { puts("ok"); }'),
    "python3": (PYTHON, "import decimal, json, threading; print('ok')"),
    "node": (
        {"spec": "spec.md", "extension": "js", "run": ["node", "prog.js"]},
        "require('fs').readFileSync('/dev/stdin'); console.log('ok')",
    ),
    "rustc": (
        C
        | {"extension": "rs", "stages": [{"name": "build", "command": ["rustc", "prog.rs"]}]}
        | {"run": ["./prog"]},
        'fn main() { println!("ok"); }',
    ),
    "sh": (SHELL, "python3 -c 'print(\"ok\")'"),
}


@pytest.mark.parametrize("tool", TOOLCHAINS)
def test_a_tool_on_path_works_with_no_settings(study, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    cohort, program = TOOLCHAINS[tool]
    study.settings["cohorts"] = {"x": cohort}
    study.task("t", program, stdin="1")
    assert study.run().column("final_status") == ["green"]


def test_a_virtual_environment_on_path_works_but_its_bundled_answers_are_hidden(study):
    study.settings["cohorts"] = {"py": PYTHON}
    answer = ROOT / "master/tasks/t1_add_three.task.json"
    study.task("t", "import attrs\n" + DENIED.format(f"open({str(answer)!r})"))
    path = f"{Path(COMMAND).parent}:{os.environ['PATH']}"
    assert study.run(env={"PATH": path}).column("final_status") == ["green"]


@pytest.mark.parametrize("has_reference", [True, False])
def test_preflight_says_when_confinement_breaks_a_toolchain(study, tmp_path, has_reference):
    (tmp_path / "prelude").write_text("true\n")
    stage = {"name": "build", "command": ["sh", "-c", f". {tmp_path}/prelude"]}
    study.settings["cohorts"]["sh"]["stages"] = [stage]
    study.task("t", "echo ok")
    if has_reference:
        study.write("tasks/t.reference.sh", "echo ok")
    assert "only under confinement" in study.refusal()
    unconfined = study.run("--no-confinement")
    assert unconfined.events("sweep_started")[0]["protections"] == []
    assert "unconfined" in unconfined.text("summary.md").lower()
    study.settings["cohorts"]["sh"]["uses"] = [str(tmp_path / "prelude")]
    assert study.run().column("final_status") == ["green"]


def test_without_landlock_it_refuses_and_names_the_way_out(study):
    old_kernel = (
        "import errno, os, sys, seccompy\nf = seccompy.Filter()\n"
        "f.errno('landlock_create_ruleset', errno.ENOSYS)\nf.load()\n"
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    command = (sys.executable, "-c", old_kernel, COMMAND)
    study.task("t", "echo ok")
    assert "--no-confinement" in study.refusal(command=command)
    assert study.run("--no-confinement", command=command).status == "ok"


def test_older_runs_and_unselected_references_are_hidden_beneath_uses(study):
    study.settings["cohorts"]["sh"]["uses"] = ["."]
    study.write("references/other.sh", "echo ok")
    study.task("other", "echo ok", reference_solution="../references/other.sh")
    older = study.run("--out", study.folder / "older")
    study.task("t", f"cat {older.log} {study.folder}/references/other.sh; echo ok")
    assert study.run("--task", "t").column("turns_to_green") == ["1"]


def test_a_library_that_only_real_programs_load_is_not_the_models_fault(study, tmp_path):
    (tmp_path / "prelude").write_text("")
    lazy = f"[ ! -s prog.sh ] || cat {tmp_path}/prelude && sh prog.sh"
    study.settings["cohorts"]["sh"]["run"] = ["sh", "-c", lazy]
    study.task("t", "echo ok")
    run = study.run(expect=1)
    assert run.column("final_status") == ["unfinished"]
    assert "`uses`" in run.events("conversation_ended")[0]["detail"]
    assert "Add it to `uses`" in run.stderr
