import os

import pytest
from hypothesis import HealthCheck, settings
from study import Study

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# With no key, no test can reach the default provider; and the rest must not sway a result.
for name in list(os.environ):
    if name in ("IONOS_API_TOKEN", "AIL_BIN") or name.lower().endswith("_proxy"):
        del os.environ[name]


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")
