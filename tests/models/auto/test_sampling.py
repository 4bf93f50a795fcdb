import pytest

from whyrec.models.auto.sampling import sample_size


@pytest.mark.parametrize(
    ("users", "rows", "items", "expected"),
    [
        (90_000, 9_000_000, 5_000, 90_000),
        (500_000, 1_000_000, 5_000, 500_000),
        (1_000_000, 30_000_000, 5_000, 100_000),
        (1_000_000, 5_000_000, 5_000, 300_000),
        (1_000_000, 15_000_000, 300_000, 600_000),
        (1_000_000, 15_000_000, 2_000_000, 1_000_000),
    ],
)
def test_a_sample_has_enough_users_and_rows_for_its_catalog(users, rows, items, expected):
    assert sample_size(users, rows, items) == expected
