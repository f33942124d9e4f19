import pytest

from composer.workflows.pages.labels import duration


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(0.14, "0.1 s"), (119, "119.0 s"), (150, "2 minutes"), (5400, "1 hour, 30 minutes"), (433_544.8, "5 days")],
)
def test_a_long_step_is_not_timed_in_seconds(seconds, said):
    assert duration(seconds).replace("\xa0", " ") == said
