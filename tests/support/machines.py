"""The harness on other machines than this one, and as another user."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from packaging.requirements import Requirement
from study import COMMAND, ROOT

NOBODY = 65534
NEW_USER_NAMESPACE = 0x10000000
_START = "from xmodel_harness.engine.cli.main import main; main()"


def under_filter(rules, command=(COMMAND,), python=sys.executable):
    """`rules` is Python that adds to the seccomp filter `f`, which the command then inherits."""
    program = (
        f"import errno, os, sys, seccompy\nf = seccompy.Filter()\n{rules}\nkept = f.load()\n"
        "kept and os.set_inheritable(kept.fileno(), True)\nos.execv(sys.argv[1], sys.argv[1:])"
    )
    return (python, "-c", program, *command)


def without_namespaces(command=(COMMAND,), python=sys.executable):
    """As Docker's default profile has it."""
    flag = f"args=[(0, seccompy.CmpOp.MASKED_EQ, {NEW_USER_NAMESPACE}, {NEW_USER_NAMESPACE})]"
    rules = f"f.errno('unshare', errno.EPERM, {flag}); f.errno('clone', errno.EPERM, {flag})"
    return under_filter(rules, command, python)


WAYS = {"namespaces": (COMMAND,), "fallback": without_namespaces()}
# For tests in which the two ways share most of their code.
FALLBACK_EXTENDED = ["namespaces", pytest.param("fallback", marks=pytest.mark.extended)]


def installed(folder):
    """A virtual environment in `folder` with a wheel of this project, that any user can run.

    Returns its `bin` and its `xmodel_harness` folders. The libraries are copied from ours.
    """
    python = shutil.which(f"python3.{sys.version_info.minor}", path="/usr/local/bin:/usr/bin")
    if python is None:
        pytest.skip("no system Python of this version for an ordinary user")
    subprocess.run([python, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    source = folder / "source"
    for name in ("events", "projections", "engine", "master"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = "import sys, setuptools.build_meta as b; b.build_wheel(sys.argv[1])"
    subprocess.run(
        [sys.executable, "-c", build, folder], cwd=source, check=True, capture_output=True
    )
    shutil.unpack_archive(next(folder.glob("*.whl")), packages, "zip")
    shutil.rmtree(source)
    for name in _top_level_names("xmodel-harness"):
        copy = shutil.copytree if name.is_dir() else shutil.copy
        copy(name, packages / name.name)
    script = folder / "venv/bin/xmodel-harness"
    script.write_text(f"#!{script.with_name('python')}\n{_START}\n")
    script.chmod(0o755)
    return script.parent, packages / "xmodel_harness"


def _top_level_names(project):
    names = set()
    for requirement in map(Requirement, importlib.metadata.requires(project) or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            found = importlib.metadata.distribution(requirement.name)
            tops = {file.parts[0] for file in found.files} - {"..", "__pycache__"}
            names |= {Path(found.locate_file(top)) for top in tops}
            names |= _top_level_names(requirement.name)
    return names


def hand_over(folder):
    for path in (folder, *folder.rglob("*")):
        os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def sleepers(nap):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", nap]]
