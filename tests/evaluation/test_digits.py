import pytest

from tp_rationale.messages import significant


@pytest.mark.parametrize(
    ("value", "written"),
    [(1001.2, "1,001"), (3.9799, "3.98"), (-0.5, "-0.500"), (0.00001234, "0.0000123"), (0.0, "0")],
)
def test_any_scale_keeps_three_digits_and_has_no_exponent(value, written):
    assert significant(value) == written
