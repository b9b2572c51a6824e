"""Asking the fast model for the subjects of `--commit`, where no agent is running."""

import asyncio
from collections.abc import Sequence

from shortlog.agent.labeller import Labeller
from shortlog.models.client import Models
from shortlog.models.listings import Listings
from shortlog.settings.config import Config
from shortlog.settings.keys import provider_variables
from shortlog_core import events as ev
from shortlog_core.session.usage import Stats
from shortlog_core.text import count


def ask_for_subjects(config: Config, requests: Sequence[Sequence[ev.Json]]) -> tuple[list[str], str]:
    """The replies, and a line that accounts for the requests, since no /stats will."""
    models = Models(config.settings, provider_variables(config), listings=Listings(config.data))
    stats = Stats()
    labeller = Labeller(models, environment={}, setting=True)
    # Not asyncio.run, which would wait for threads that are still importing.
    replies = asyncio.new_event_loop().run_until_complete(labeller.subjects(requests, stats.apply))
    sent = sum(account.requests for account in stats.accounts.values())
    account = f"Asked {models.fast_name} for the subjects, in {count(sent, 'request')}."
    if stats.last_error:
        account += f" Last error {stats.last_error}"
    return replies, account
