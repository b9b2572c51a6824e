"""The base class for reading an agent whose files record work that outlives its call: jobs and subagents."""

from shortlog_core import events as ev
from shortlog_core.formats.peers.jobs import PeerJobs
from shortlog_core.formats.peers.reader import Reader, SharedParts
from shortlog_core.formats.peers.subagents import Subagents


class BackgroundReader(Reader):
    def __init__(self, folder: str, shared: SharedParts) -> None:
        super().__init__(folder, shared)
        self.jobs = PeerJobs(self)
        self.subagents = Subagents(self)

    def before_reply(self) -> None:
        self.subagents.catch_up()

    def end_turn(self, outcome: ev.TurnOutcome = "done", error: str = "") -> None:
        self.subagents.end_unanswered()
        self.jobs.end_announced()
        super().end_turn(outcome, error)

    def finish(self) -> None:
        self.subagents.finish()
        self.jobs.finish()
        super().finish()
