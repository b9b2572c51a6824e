"""What `--since` means, and how ids are shortened."""

from datetime import UTC, datetime

import pytest

from shortlog_core.errors import UserError
from shortlog_core.session.choosing import short_ids, start_of

NOW = datetime(2026, 3, 1, 14, 30)


@pytest.mark.parametrize(
    ("since", "start"),
    [
        ("today", datetime(2026, 3, 1)),
        ("Yesterday", datetime(2026, 2, 28)),
        ("3d", datetime(2026, 2, 26, 14, 30)),
        ("2h", datetime(2026, 3, 1, 12, 30)),
        ("45m", datetime(2026, 3, 1, 13, 45)),
        ("1w", datetime(2026, 2, 22, 14, 30)),
        ("2026-01-05", datetime(2026, 1, 5)),
        ("2026-01-05 09:15", datetime(2026, 1, 5, 9, 15)),
        ("2026-01-05T09:15Z", datetime(2026, 1, 5, 9, 15, tzinfo=UTC)),
    ],
)
def test_since_names_a_moment(since, start):
    assert start_of(since, NOW) == start


@pytest.mark.parametrize("since", ["", "soon", "3", "-3d", "99999999999d", "2026-13-01", "0001-01-01"])
def test_since_says_what_it_takes(since):
    with pytest.raises(UserError, match="--since takes"):
        start_of(since, NOW)


def test_a_short_id_grows_until_it_is_unique():
    ids = ["019c1a2b-11aa", "019c1a2b-12bb", "ffffffff-0000", "s"]
    assert list(short_ids(ids).values()) == ["019c1a2b-11", "019c1a2b-12", "ffffffff", "s"]
