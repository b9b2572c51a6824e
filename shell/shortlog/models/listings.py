"""A file that caches models' context window sizes and prices. /auth fills it from each endpoint's list of models."""

import json
from contextlib import suppress
from pathlib import Path

from shortlog import disk
from shortlog_core.models.listing import ModelListing, window_and_prices
from shortlog_core.models.model import Model
from shortlog_core.values import Json


class Listings:
    def __init__(self, data: Path) -> None:
        self._path = data / "models.json"

    def _load(self) -> Json:
        """The saved listing for each base URL.

        A damaged file counts as empty: requests work without it, and /auth rewrites it.
        """
        with suppress(OSError, ValueError):
            stored = json.loads(self._path.read_bytes())
            if isinstance(stored, dict):
                return {url: listing for url, listing in stored.items() if isinstance(listing, dict)}
        return {}

    def about(self, model: Model) -> Json:
        """The model's saved context window size and prices, or {}."""
        listing = self._load().get(model.base_url, {})
        return window_and_prices(listing.get(model.name_at_endpoint))

    def keep(self, url: str, listing: ModelListing) -> None:
        """Saves the listing's context windows and prices, replacing any saved for this URL. Raises OSError."""
        stored = self._load()
        kept = {name: window_and_prices(facts) for name, facts in listing.items() if window_and_prices(facts)}
        if kept == stored.get(url, {}):
            return
        stored[url] = kept
        disk.private_folder(self._path.parent)
        disk.write_whole(self._path, json.dumps(stored).encode() + b"\n", mode=0o600)
