import pytest
from xmodel_harness.engine.inputs.experiment import load_experiment
from xmodel_harness.events.errors import InputError


def load(study, **overrides):
    return load_experiment(study.save(), overrides).plan


def test_a_model_and_its_key_are_needed(study):
    study.task("t")
    study.script = None
    assert "--model" in study.refusal()
    assert "IONOS_API_TOKEN" in study.refusal("--model", "m")
    assert "IONOS_API_TOKEN" in study.refusal("--model", "m", env={"IONOS_API_TOKEN": " "})


def test_models_are_chosen_by_name_or_id_and_keep_their_keys_to_themselves(study):
    study.task("t")
    study.settings["models"] = {
        "a": {"id": "vendor/a"},
        "b": {"base_url": "https://api.openai.com/v1", "api_key_env": "B_KEY"},
        "c": {"base_url": "http://127.0.0.1:1/v1"},
    }
    models = load(study).models
    assert [model.api_key_env for model in models.values()] == ["IONOS_API_TOKEN", "B_KEY", None]
    assert [models[name].max_tokens_field for name in "ab"] == [
        "max_tokens",
        "max_completion_tokens",
    ]
    assert list(load(study, models=["vendor/a", "c", "new"]).models) == ["a", "c", "new"]
    del study.settings["models"]["a"]
    with pytest.raises(InputError, match=r"--model cc is not in the experiment\. Did you mean `c`"):
        load(study, models=["cc"])
    with pytest.raises(InputError, match="one key to several endpoints"):
        load(study, api_key_env="KEY")
