def test_a_path_upwards_from_the_experiment_is_refused_with_its_mend(study):
    study.task("t", "echo ok")
    study.write("tool.sh", "")
    path = f"../{study.folder.name}/tool.sh"
    study.settings["cohorts"]["sh"]["run"] = ["sh", path, "prog.sh"]
    assert f"Write {{here}}/{path}." in study.refusal()
