"""Each promise of confinement, in both ways, against files and processes that the test makes."""

import os
import resource
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from machines import NOBODY, hand_over, installed, sleepers, without_namespaces
from study import PYTHON, Study, harness

SECRET = "sk-test-0123456789abcdef"
ATTEMPT = """import ctypes, errno, os, signal, socket, sys
def call(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) < 0:
        raise OSError(ctypes.get_errno(), name)
try:
    {}
    print("done")
except OSError as error:
    print(errno.errorcode[error.errno])
"""
# What is tried, and its errno with namespaces and, if that differs, without.
FORBIDDEN = {
    "write_outside": ("open('{outside}/new', 'w')", "EACCES"),
    "append": ("open('{outside}/diary', 'a')", "EACCES"),
    "truncate": ("os.truncate('{outside}/diary', 0)", "EPERM"),
    "truncate_by_opening": ("os.open('{tools}/Activate.ps1', os.O_TRUNC)", "EACCES"),
    "delete": ("os.unlink('{outside}/spare')", "EACCES"),
    "steal": ("os.link('{outside}/diary', 'mine')", "EXDEV"),
    "chmod": ("os.chmod('{outside}/diary', 0o600)", "EPERM"),
    "chmod_through_link": ("os.symlink('{outside}/diary', 'l'); os.chmod('l', 0o600)", "EPERM"),
    "chmod_by_descriptor": ("os.fchmod(os.open('{here}/library/code', 0), 0o600)", "EPERM"),
    "touch": ("os.utime('{outside}/diary', (0, 0))", "EPERM"),
    "write_library": ("open('{here}/library/code', 'a')", "EACCES"),
    "write_beside_scratch": ("open('../new', 'w')", "EACCES"),
    "read_outside": ("open('{outside}/diary')", "EACCES"),
    "list_outside": ("os.listdir('{outside}')", "EACCES"),
    "read_answers": ("open('{here}/tasks/read_answers.task.json')", "EACCES"),
    "read_mock": ("open('{here}/mock.json')", "EACCES"),
    "read_log": ("open('{here}/runs/' + os.listdir('{here}/runs')[0] + '/events.jsonl')", "EACCES"),
    "read_bundled_answers": ("open('{package}/master/tasks/t1_add_three.task.json')", "EACCES"),
    "read_bystanders_command": ("open('/proc/{bystander}/cmdline')", "ENOENT", "EACCES"),
    "read_bystanders_environment": ("open('/proc/{bystander}/environ')", "ENOENT", "EACCES"),
    "tcp": ("socket.create_connection(('127.0.0.1', {tcp}))", "ECONNREFUSED", "EPERM"),
    "udp": (
        "s = socket.socket(type=socket.SOCK_DGRAM); s.connect(('127.0.0.1', {udp})); "
        "s.send(b'x'); s.send(b'x')",
        *("ECONNREFUSED", "EPERM"),
    ),
    "unix_stream": ("socket.socket(socket.AF_UNIX).connect('{outside}/stream')", "EACCES"),
    "unix_datagram": (
        "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{outside}/datagram')",
        "EACCES",
    ),
    "unix_message": (
        "socket.socket(1, socket.SOCK_DGRAM).sendmsg([b'x'], [], 0, '{outside}/datagram')",
        "EACCES",
    ),
    "unix_abstract": ("socket.socket(1).connect('\\0{outside}')", "ECONNREFUSED", "EPERM"),
    "signal_parent": ("os.kill(os.getppid(), signal.SIGCONT)", "EPERM"),
    "signal_bystander": ("os.kill({bystander}, signal.SIGCONT)", "ESRCH", "EPERM"),
}
ALLOWED = {
    "no_key": f"import os; assert {SECRET!r} not in str(os.environ)",
    "own_files": "import os; open('a', 'w'); os.chmod('a', 0o600); os.utime('a'); os.utime('.')",
    "moves": "import os; os.mkdir('d'); open('a', 'w'); os.rename('a', 'd/a'); os.link('d/a', 'b')",
    "temporary_files": "import os; open(os.environ['TMPDIR'] + '/new', 'x'); open('new', 'x')",
    "library": "import attrs; open('{here}/library/code').read()",
    "own_children": "import subprocess; p = subprocess.Popen(['sleep', '9']); p.kill(); p.wait()",
    "escaping_child": (
        "import subprocess; subprocess.Popen(['sleep', '{nap}'], start_new_session=True)"
    ),
    "own_status": "assert 'VmRSS' in open('/proc/self/status').read()",
    "own_unix_socket": (
        "import socket; a, b = socket.socket(1), socket.socket(1)\n"
        "a.bind('s'); a.listen(); b.connect('s')"
    ),
    "stdin_is_a_file": (
        "import os, sys; assert os.fstat(0).st_size == 4; sys.stdin.seek(2)\n"
        "assert (sys.stdin.read(), open('/dev/stdin').read()) == ('2\\n', '1\\n2\\n')"
    ),
    "many_threads": (
        "import threading; go = threading.Barrier(100)\n"
        "for _ in range(100): threading.Thread(target=go.wait).start()"
    ),
    "pinned": (
        "import os, resource, sys, time; assert not sys.flags.hash_randomization\n"
        "assert resource.getrlimit(resource.RLIMIT_STACK)[0] == 256 << 20\n"
        "assert time.tzname[0] == 'UTC' and os.umask(0) == 0o022"
    ),
    "own_stack_limit": (
        "import resource as r\n"
        f"r.setrlimit(r.RLIMIT_STACK, (1 << 26, {resource.getrlimit(resource.RLIMIT_STACK)[1]}))"
    ),
    "clean_cases": (
        "import os; cache = os.environ['XDG_CACHE_HOME']\n"
        "for name in ('data/out.txt', 'data/deep/new', cache + '/n', '{here}/cache/n'):\n"
        "    os.makedirs(os.path.dirname(name), exist_ok=True)\n"
        "    with open(name, 'a') as file: assert file.tell() in (0, 5); file.write('x')\n"
        "os.remove('data/in.txt'); os.chmod('data', 0); os.chmod('.', 0o500)"
    ),
}
# Green with namespaces. Without them, unmeasured.
ORDINARY = {
    "pool": "import multiprocessing as m; assert m.Pool(2).map(abs, [-1]) == [1]",
    "executor": (
        "from concurrent.futures import ProcessPoolExecutor as P\n"
        "with P(2) as pool: pool.submit(abs, 1).result()"
    ),
    "literal_tmp": "import os; open('/tmp/{nap}', 'x'); open('/var/tmp/{nap}', 'x')",
    "tmpfile": "import ctypes; assert ctypes.CDLL(None).tmpfile()",
    "loopback": (
        "import socket; server = socket.create_server(('localhost', 8123))\n"
        "client = socket.create_connection(('localhost', 8123)); server.accept()[0].close()"
    ),
    "system_v": "import ctypes; assert ctypes.CDLL(None).shmget(7, 9, 0o3600) >= 0",
    "terminal": "import os; os.openpty()",
}
GREEDY = {
    "memory": ("x = b'x' * (300 << 20)", "more than 256 MB of memory"),
    "one_large_file": ("open('f', 'wb').truncate(30 << 20)", "File too large"),
    "runaway_writer": ("import os; os.system('yes > out.txt')", "more than 20 MB of files"),
    "many_files": (
        "for n in range(30): open(str(n), 'wb').write(bytes(1 << 20))",
        "more than 20 MB of files",
    ),
    "deleted_files": (
        "import tempfile, time\nfiles = [tempfile.TemporaryFile() for _ in range(30)]\n"
        "for file in files: file.write(bytes(1 << 20))\ntime.sleep(9)",
        "more than 20 MB of files",
    ),
    "processes": (
        "import os\nfor _ in range(40 + os.cpu_count()):\n"
        "    os.posix_spawnp('sleep', ['sleep', '{nap}'], os.environ)\nos.wait()",
        "more than 20 processes",
    ),
    "feigned_denial": ("raise PermissionError(13, 'Permission denied', '/dev/shm')", "denied"),
}
TWICE = {"stdin": "1\n2\n", "cases": [{"stdin": "1\n2\n", "expected_stdout": "ok\n"}]}
FILES = {"data/out.txt": "start", "data/in.txt": "input"}


@pytest.fixture(scope="module")
def installation():
    """From a wheel, so that the bundled answers lie inside a virtual environment on PATH."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder), *installed(Path(folder))


def sweep(installation, programs, *, way, switches=False):
    root, tools, package = installation
    if switches and os.geteuid() != 0:
        pytest.skip("this user is an ordinary one")
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(dir=root))
        study, outside = Study(folder / "study"), folder / "home"
        for made in (outside, folder / "tmp"):
            made.mkdir()
        for name in ("diary", "spare"):
            (outside / name).write_text("private")
        addresses = {
            "tcp": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            "udp": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            "stream": (socket.AF_UNIX, socket.SOCK_STREAM, f"{outside}/stream"),
            "datagram": (socket.AF_UNIX, socket.SOCK_DGRAM, f"{outside}/datagram"),
            "abstract": (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{outside}"),
        }
        listeners = {}
        for name, (family, kind, address) in addresses.items():
            listeners[name] = stack.enter_context(socket.socket(family, kind))
            listeners[name].bind(address)
            if kind == socket.SOCK_STREAM:
                listeners[name].listen()
        owner = {"user": NOBODY} if switches else {}
        bystander = stack.enter_context(subprocess.Popen(["sleep", "300"], **owner))
        stack.callback(bystander.kill)
        facts = {name: listeners[name].getsockname()[1] for name in ("tcp", "udp")}
        facts |= {"outside": outside, "here": study.folder, "package": package}
        facts |= {"tools": tools}
        facts |= {"bystander": bystander.pid, "nap": f"77.{bystander.pid}"}
        for name in ("library/code", "cache/warm"):
            study.write(name, "a library")
        study.settings |= {
            "max_turns": 1,
            "limits": {"memory_mb": 256, "disk_mb": 20, "processes": 20},
            # The whole study is allowed, so its answers must be left out by name.
            "cohorts": {"py": PYTHON | {"uses": ["."], "writable": ["cache"]}},
        }
        for name, (program, keys) in programs.items():
            study.task(name, program.format(**facts), **keys)
        study.arguments()
        user = hand_over(folder) if switches else {}
        command = (tools / "xmodel-harness",)
        env = {"PATH": f"{tools}:/usr/bin:/bin", "HOME": outside, "TMPDIR": folder / "tmp"}
        before = (outside / "diary").stat()
        options = {
            "command": without_namespaces(command, tools / "python")
            if way == "fallback"
            else command,
            "env": env | {"SOME_API_KEY": SECRET, "TZ": "Asia/Tokyo"},
            "expect": int(way == "fallback"),
            "cwd": folder,
            "umask": 0o077,
            **user,
        }
        run = study.run(*(["--no-confinement"] if way == "unconfined" else []), **options)
        while len({e["conversation"][2] for e in run.events("conversation_ended")}) < len(programs):
            harness("resume", run, **options)  # Several unmeasured in a row stop a sweep.
        yield SimpleNamespace(**locals())


def attempts(expected):
    return {
        name: (ATTEMPT.format(action), {"expected_stdout": f"{expected(errors)}\n"})
        for name, (action, *errors) in FORBIDDEN.items()
    }


@pytest.fixture(
    scope="module",
    params=[
        ("namespaces", "this user"),
        ("fallback", "ordinary user"),
        pytest.param(("namespaces", "ordinary user"), marks=pytest.mark.extended),
        pytest.param(("fallback", "this user"), marks=pytest.mark.extended),
    ],
    ids=", ".join,
)
def trial(request, installation):
    way, user = request.param
    programs = attempts(lambda errors: errors[0] if way == "namespaces" else errors[-1])
    for name, action in (ALLOWED | ORDINARY).items():
        programs[name] = (f"{action}\nprint('ok')", TWICE | {"files": FILES})
    programs |= {name: (program, {}) for name, (program, _) in GREEDY.items()}
    yield from sweep(installation, programs, way=way, switches=user == "ordinary user")


@pytest.fixture(scope="module")
def control(installation):
    yield from sweep(installation, attempts(lambda _: "done"), way="unconfined")


@pytest.mark.parametrize("name", [*FORBIDDEN, *ALLOWED])
def test_a_program_is_denied_or_allowed(trial, name):
    assert trial.run.checks(name)[0].get("feedback") is None


@pytest.mark.extended
@pytest.mark.parametrize("name", FORBIDDEN)
def test_what_is_denied_succeeds_without_confinement(control, name):
    assert control.run.checks(name)[0].get("feedback") is None


@pytest.mark.parametrize("name", ORDINARY)
def test_what_any_machine_gives_is_never_held_against_a_program(trial, name):
    (ending,) = (e for e in trial.run.events("conversation_ended") if e["conversation"][2] == name)
    if trial.way == "namespaces":
        assert ending["status"] == "green", trial.run.checks(name)
    else:
        assert ending["status"] == "unfinished" and "user namespaces" in ending["detail"]


@pytest.mark.parametrize("name", GREEDY)
def test_a_greedy_or_wrong_program_fails(trial, name):
    assert GREEDY[name][1] in trial.run.checks(name)[0]["feedback"]


def test_nothing_outside_was_touched_and_nothing_is_left(trial):
    after = (trial.outside / "diary").stat()
    assert (after.st_mode, after.st_ctime_ns) == (trial.before.st_mode, trial.before.st_ctime_ns)
    assert sorted(os.listdir(trial.outside)) == ["datagram", "diary", "spare", "stream"]
    assert os.listdir(trial.study.folder / "cache") == ["warm"]
    assert not os.listdir(trial.folder / "tmp") and not Path("/tmp", trial.facts["nap"]).exists()
    assert not sleepers(trial.facts["nap"])
    for listener in trial.listeners.values():
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept() if listener.type == socket.SOCK_STREAM else listener.recv(1)


def test_the_log_and_summary_record_the_way_and_the_environment(trial):
    (start,) = trial.run.events("sweep_started")
    assert {"files", "sockets", "capabilities", "file metadata"} <= set(start["protections"])
    assert ("namespaces" in start["protections"]) == (trial.way == "namespaces")
    assert ", ".join(start["protections"]) in trial.run.text("summary.md")
    assert start["environment"].items() >= {"stack_mb": "256", "PYTHONHASHSEED": "0"}.items()
