import sys
from pathlib import Path

import genai_prices
import pytest
from attrs import evolve
from xmodel_harness.engine.inputs.experiment import load_experiment
from xmodel_harness.engine.inputs.hosts import DEFAULT_URL
from xmodel_harness.engine.inputs.models import load_models, resumed_models
from xmodel_harness.engine.inputs.shape import Place
from xmodel_harness.events.errors import InputError
from xmodel_harness.events.model import Model, Price, Usage, cost_of, currency_of
from xmodel_harness.events.plan import Plan, Settings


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
    with pytest.raises(InputError, match="headers_env would send one key to several endpoints"):
        load(study, model_settings={"headers_env": {"api-key": "KEY"}})


OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com"
LOCAL = "http://127.0.0.1:1/v1"
OWN = {"input": 1, "output": 2}
LISTED = {"id": "gpt-4o", "base_url": OPENAI}


def models_of(changes=None, **tables):
    return load_models(tables, Path(), Place("test"), changes=changes)


def resumed(models, has_spent=True, **changes):
    plan = Plan(Settings(), models, {}, {})
    return resumed_models(plan, ["m"], changes, has_spent=has_spent)["m"]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"base_url": LOCAL, "id": "gpt-5-pro"}, ("chat", 0, "max_tokens")),
        ({"base_url": ANTHROPIC}, ("messages", "omit", "max_tokens")),
        ({"base_url": ANTHROPIC, "temperature": 0}, ("messages", 0, "max_tokens")),
        ({"base_url": ANTHROPIC, "api": "chat"}, ("chat", 0, "max_tokens")),
        ({"base_url": f"{ANTHROPIC}/v1/chat/completions"}, ("chat", 0, "max_tokens")),
        ({"base_url": f"{LOCAL}/responses"}, ("responses", "omit", "max_output_tokens")),
        (LISTED, ("chat", 0, "max_completion_tokens")),
        (LISTED | {"id": "gpt-5.1"}, ("chat", 0, "max_completion_tokens")),
        (LISTED | {"id": "gpt-5-mini"}, ("chat", "omit", "max_completion_tokens")),
        (LISTED | {"id": "gpt-5.3-codex"}, ("responses", "omit", "max_output_tokens")),
    ],
)
def test_defaults_suit_the_host_and_the_model(table, expected):
    for model in (models_of(m=table)["m"], models_of(table, m={})["m"]):
        assert (model.api, model.temperature, model.max_tokens_field) == expected


@pytest.mark.parametrize(
    ("url", "name", "body"),
    [
        (ANTHROPIC, "claude-sonnet-4-5", {}),
        (OPENAI, "gpt-4o", {}),
        (OPENAI, "gpt-6-sol", {}),
        (OPENAI, "gpt-6-sol", {"service_tier": "flex"}),
    ],
)
@pytest.mark.parametrize("prompt", [9000, 200_000, 200_001, 900_000])
def test_a_listed_price_charges_what_the_table_does(url, name, body, prompt):
    price = models_of(m={"id": name, "base_url": url, "body": body})["m"].price
    counts = {"input_tokens": prompt, "output_tokens": 700}
    counts |= {"cache_read_tokens": 4000, "cache_write_tokens": 1000}
    listed = genai_prices.calc_price(
        genai_prices.Usage(**counts), name, provider_api_url=url, price_context=body
    )
    usage = Usage(prompt, 700, 4000, cache_write_tokens=1000)
    assert price.of(usage) == pytest.approx(float(listed.total_price))
    assert (price.currency, price.table) == ("USD", f"genai-prices {genai_prices.__version__}")


def test_the_table_is_loaded_only_for_a_host_that_it_may_hold(monkeypatch):
    assert models_of(m=LISTED | {"base_url": "https://llm.example.org/v1"})["m"].price is None
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    for url in (LOCAL, "http://localhost:1", "http://[::1]:1", "http://gpu-7/v1", DEFAULT_URL):
        assert models_of(m=LISTED | {"base_url": url})["m"].price is None
    assert models_of(m=LISTED | {"price": OWN})["m"].price == Price(1, 2)
    assert load_models({"m": LISTED}, Path(), Place("test"), is_scripted=True)["m"].price is None


def test_ones_own_price_comes_before_a_reported_cost_and_that_before_the_table():
    models = models_of(own=LISTED | {"price": OWN | {"currency": "usd"}}, listed=LISTED)
    usage = Usage(10**6, 0)
    assert [cost_of(models, name, usage, 7) for name in models] == [1, 7]
    assert cost_of(models, "listed", usage, batch=True) == 2.5 / 2
    assert cost_of(models, "own", Usage(10**6, cache_write_tokens=10**6)) == 1.25
    assert models["listed"].saved_by_caching(10**6, 10**6) == 1.25


@pytest.mark.parametrize("currency", ["EUR", None])
def test_currencies_are_never_mixed(currency):
    own = {"price": OWN | {"currency": currency}}
    models = models_of(own=own, listed=LISTED)
    assert (currency_of(models), models["listed"].price) == (currency, None)
    assert cost_of(models, "listed", Usage(9, 9), reported=7) is None
    with pytest.raises(InputError, match="prices differ in `currency`"):
        models_of(a=own, b={"price": OWN | {"currency": "USD"}})
    with pytest.raises(InputError, match='Add currency = "USD"'):
        resumed(models_of(m=LISTED), **own)
    assert resumed(models_of(m=LISTED), has_spent=False, **own).price.currency == currency


def test_a_listed_price_follows_flags_and_ones_own_stays():
    listed, own = models_of(m=LISTED), models_of(m=LISTED | {"price": OWN})
    assert models_of({"base_url": LOCAL}, m=LISTED)["m"].price is None
    assert resumed(listed, base_url=LOCAL).price is None
    assert resumed(listed, id="gpt-4o-mini").price.input == 0.15
    assert resumed(own, base_url=LOCAL).price == Price(1, 2)
    recorded = evolve(listed["m"].price, input=99)
    assert resumed({"m": evolve(listed["m"], price=recorded)}, deadline=9).price == recorded


def test_a_resume_keeps_the_api_that_the_run_began_with():
    old = {"m": Model("claude-sonnet-4-5", f"{ANTHROPIC}/v1")}
    assert resumed(old, deadline=9) == evolve(old["m"], deadline=9)
    assert resumed(models_of(m=LISTED), api="responses").max_tokens_field == "max_output_tokens"
