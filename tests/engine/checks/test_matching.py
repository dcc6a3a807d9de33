import pytest
from xmodel_harness.engine.checks.matching import matches


@pytest.mark.parametrize(
    ("output", "expected", "rule", "tolerance", "result"),
    [
        ("1 \n", "1\n", "exact", 0, False),
        ("1 \r\n\n", "1\n", "trim", 0, True),
        (" 1", "1", "trim", 0, False),
        (" a\n\tb \n", "a b", "tokens", 0, True),
        ("a b c", "a b", "tokens", 0, False),
        ("a", "a b", "tokens", 0, False),
        ("x", "", "tokens", 0, False),
        ("007", "7", "tokens", 0, False),
        ("0.3333", "0.333333", "tokens", 1e-4, True),
        ("0.333", "0.333333", "tokens", 1e-4, False),
        ("1.00005e6", "1000000.0", "tokens", 1e-4, True),
        ("5", "5.0", "tokens", 1e-9, True),
        ("nan", "1.0", "tokens", 1, False),
        ("1e9999", "2e9999", "tokens", 1e-4, False),
        ("1_0", "10", "tokens", 1e-4, False),
        ("1000000008", "1000000007", "tokens", 1e-6, False),
        ("1000000007.0", "1000000007", "tokens", 1e-6, True),
    ],
)
def test_matching(output, expected, rule, tolerance, result):
    assert matches(output.encode(), expected.encode(), rule, tolerance) is result
