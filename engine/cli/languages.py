"""The command that lists the bundled languages."""

import json
import shutil
from typing import TYPE_CHECKING, Any

import click

from .options import show

if TYPE_CHECKING:
    from ..toolchains.presets import Preset


@click.command()
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
def languages(name: str | None, as_json: bool) -> None:
    """List the presets for `language = "NAME"`, and which are installed; or show one's keys."""
    from ..toolchains.presets import load_preset, preset_names

    presets = [load_preset(each) for each in ([name] if name else preset_names())]
    if as_json:
        show(json.dumps([_facts(preset) for preset in presets], indent=2))
    elif name:
        show(_as_toml(presets[0]))
    else:
        show("\n".join(f"{each.name:<12}{each.title:<12}{_state(each)}" for each in presets))


def _missing(preset: "Preset") -> list[str]:
    return [tool for tool in preset.tools if not shutil.which(tool)]


def _state(preset: "Preset") -> str:
    missing = _missing(preset)
    return f"missing {', '.join(missing)}: get {preset.install}" if missing else "installed"


def _facts(preset: "Preset") -> dict[str, object]:
    return {
        "name": preset.name,
        "title": preset.title,
        "installed": not _missing(preset),
        "install": preset.install,
        "keys": preset.keys,
    }


def _as_toml(preset: "Preset") -> str:
    """A table that can be pasted into an experiment in place of `language`."""
    keys = [f"{key} = {_toml_value(value)}" for key, value in preset.keys.items() if value]
    return "\n".join([f"# {preset.title}: {_state(preset)}", f"[cohorts.{preset.name}]", *keys])


def _toml_key(key: str) -> str:
    return key if key.isidentifier() else json.dumps(key)


def _toml_value(value: str | int | list[Any] | dict[str, Any]) -> str:
    if isinstance(value, dict):
        pairs = (f"{_toml_key(key)} = {_toml_value(each)}" for key, each in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


COMMANDS = (languages,)
