"""Opening the cache for a verb."""

from pathlib import Path
from typing import TYPE_CHECKING

from shortlog.cache.derived import DerivedCache, ReadingListener

if TYPE_CHECKING:
    from shortlog_core.checks.log import OwnChecks


def cache_in(data: Path, listener: ReadingListener) -> DerivedCache:
    """The cache for the sessions that go with shortlog's data folder `data`."""
    return DerivedCache(data, listener, _own_checks)


def _own_checks(root: str) -> "OwnChecks":
    from shortlog.verbs.receipt import own_checks_in_settings

    return own_checks_in_settings(root)
