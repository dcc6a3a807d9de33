import os
import shutil
import subprocess

import pytest
from fake_provider import FakeProvider, completion
from study import COMMAND, Run, harness, wait_for

RIGHT, WRONG = completion("echo ok"), completion("echo no")
SECRET = "sk-test-0123456789abcdef"


@pytest.mark.parametrize("how", ["removed", "edited", "its helper removed"])
def test_a_compiler_that_breaks_in_the_middle_stops_the_sweep(study, how):
    helper = study.write("bin/helper", '#!/bin/sh\nsh -n "$1"\n', executable=True)
    compiler = study.write("bin/compiler", '#!/bin/sh\nexec helper "$1"\n', executable=True)
    victim = helper if how == "its helper removed" else compiler
    aside = victim.with_name("aside")
    env = {"PATH": f"{compiler.parent}:{os.environ['PATH']}"}
    study.settings["cohorts"]["sh"]["stages"] = [
        {"name": "build", "command": ["compiler", "prog.sh"]}
    ]
    study.write("pyvenv.cfg", "")  # Makes bin/ an installation, so the helper needs no `uses`.
    study.task("t")

    def sabotage(handler):
        shutil.copy2(victim, aside)
        victim.write_text("#!/bin/sh\nexit 1\n") if how == "edited" else victim.unlink()
        RIGHT(handler)

    with FakeProvider(sabotage) as server:
        study.serve(server.url)
        run = study.run(env=env, expect=1)
        assert (run.column("final_status"), run.checks()) == (["unfinished"], [])
        before = run.log.read_bytes()
        harness("resume", run, env=env, expect=2)
        assert run.log.read_bytes() == before
        aside.replace(victim)
        harness("resume", run, env=env)
    assert (run.column("turns_to_green"), len(server.requests)) == (["1"], 1)


@pytest.mark.parametrize("known_from", ["a reference", "an earlier green"])
@pytest.mark.parametrize("symptom", ["echo licence expired; exit 1", "sleep 9", ": > prog.sh"])
def test_a_toolchain_that_fails_with_no_file_changed_is_not_the_models_fault(
    study, symptom, known_from
):
    build = "[ -s prog.sh ] || exit 1; [ ! -e {here}/cache/broken ] || { " + symptom + "; }"
    stage = {"name": "build", "command": ["sh", "-c", build], "timeout": 0.3}
    study.settings["cohorts"]["sh"] |= {"stages": [stage], "writable": ["cache"]}
    study.task("t")
    if known_from == "a reference":
        study.write("tasks/t.reference.sh", "echo ok")
    broken = study.folder / "cache/broken"

    def sabotage(handler):
        wait_for(Run(next(study.out.iterdir())).checks)
        broken.touch()
        RIGHT(handler)

    with FakeProvider(RIGHT, sabotage) as server:
        study.serve(server.url)
        run = study.run("--samples", 2, "--concurrency", 1, expect=1)
        assert run.column("final_status") == ["green", "unfinished"]
        assert "no longer works" in harness("resume", run, expect=2).stderr
        broken.unlink()
        harness("resume", run)
    assert run.column("turns_to_green") == ["1", "1"]


def test_a_full_scratch_disk_is_not_the_models_fault(study, tmp_path):
    (small := tmp_path / "small").mkdir()
    mount = f'mount -t tmpfs -o size=12m none {small} && TMPDIR={small} exec "$@"'
    if subprocess.run(["unshare", "-Urm", "sh", "-c", mount, "-", "true"]).returncode:
        pytest.skip("cannot mount a small disk here")
    study.task("t", "head -c 20000000 /dev/zero > file && echo ok")
    done = harness(
        *study.arguments(), command=("unshare", "-Urm", "sh", "-c", mount, "-", COMMAND), expect=1
    )
    run = Run(done.stdout.strip())
    assert "is full" in done.stderr and run.checks() == []
    harness("resume", run)
    assert run.column("turns_to_green") == ["1"]
