from study import harness


def test_recheck_lists_the_verdicts_that_moved(study):
    study.write("lib.sh", "word=ok\n")
    study.settings["cohorts"]["sh"]["run"] = ["sh", "prog.sh", "{here}/lib.sh"]
    study.task("a", "", "if", '. "$1"; echo $word')
    study.task("b", "echo ok")
    run = study.run()
    before = run.log.read_bytes()
    assert harness("recheck", run).stdout == "0 of 3 verdicts moved.\n"
    study.task("b", cases=[{"stdin": "", "expected_stdout": "other"}])
    assert harness("recheck", run, study.file, expect=1).stdout == (
        "mock/sh/b/1 turn 1: green -> output\n1 of 3 verdicts moved.\n"
    )
    study.write("lib.sh", "exit 3\n")
    assert "mock/sh/a/1 turn 3: green -> runtime\n" in harness("recheck", run, expect=1).stdout
    assert run.log.read_bytes() == before
