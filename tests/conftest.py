import os

import pytest
from hypothesis import HealthCheck, settings
from study import Study

# In CI any other skip is a failure.
EXPECTED_SKIPS = {
    "this user is an ordinary one": "only root can become another user",
    "no system Python of this version for an ordinary user": "the system may have another version",
}

settings.register_profile("random", deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("seeded", settings.get_profile("random"), derandomize=True, database=None)
settings.load_profile("seeded")  # For fresh examples: pytest --hypothesis-profile random

# With no key, no test can reach a real provider; and the rest must not sway a result.
for name in list(os.environ):
    is_a_key = name.endswith(("_API_TOKEN", "_API_KEY"))
    if is_a_key or name == "AIL_BIN" or name.lower().endswith("_proxy"):
        del os.environ[name]


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")


def _fail_an_unexpected_skip(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in EXPECTED_SKIPS:
            report.outcome = "failed"
            report.longrepr = f"skipped in CI, but not listed in EXPECTED_SKIPS: {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_an_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_an_unexpected_skip((yield))
