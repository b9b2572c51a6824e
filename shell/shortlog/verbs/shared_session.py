"""Reading a session for what others will see of it: its commits' messages and its summary."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shortlog.session.saved import SavedSession
from shortlog.settings.config import Config
from shortlog.settings.known_secrets import known_secrets
from shortlog_core.checks.log import OwnChecks
from shortlog_core.commits.work_log import WorkLog


class SharingSettings(NamedTuple):
    secrets: Sequence[str]
    own_checks: OwnChecks
    trailer: bool

    @staticmethod
    def of(config: Config | None, data: Path) -> "SharingSettings":
        """`config` is None if the settings cannot be read."""
        secrets = known_secrets(config, data)
        if config is None:
            return SharingSettings(secrets, own_checks={}, trailer=False)
        return SharingSettings(secrets, config.settings.own_checks, config.settings.commit_trailer)


def work_log_of(session: SavedSession, root: str, settings: SharingSettings) -> WorkLog:
    log = WorkLog(root, settings.secrets, settings.own_checks)
    for event in session.events():
        log.apply(event)
    for label in session.kept_labels():
        log.apply(label)
    return log
