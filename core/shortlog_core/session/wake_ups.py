"""Deciding whether the end of a background job gives the resting model a turn, and what it is promised about that."""

from collections.abc import Mapping

from shortlog_core import events as ev
from shortlog_core import limits

# What a shell reports of a command that got SIGHUP, SIGINT or SIGTERM. SIGKILL may be the kernel's, short of memory.
_TOLD_TO_STOP = (129, 130, 143)
AT_THE_LIMIT = f"Jobs have begun {limits.WAKE_UPS} turns in a row, so the model now waits for your message."
_WAIT_FOR_IT = "If you need its result, wait for it with the job tool before you answer."


class WakeUps:
    """A fold of the main agent's events."""

    def __init__(self) -> None:
        self._request = ""  # the user's message that the model is working on
        self._calls: set[str] = set()  # the ids of the latest reply's calls
        self._requests: dict[int, str] = {}  # for each job that the model started, the message that it was for
        self._is_resting = False  # the model ended its turn by itself, and the user has not stepped in since
        self._left = limits.WAKE_UPS

    def apply(self, event: ev.Stored) -> None:
        match event:
            case ev.UserMessage():
                self._request = event.typed or event.text
                self._is_resting = False
                self._left = limits.WAKE_UPS
            case ev.Woken():
                self._request = event.request
                self._is_resting = False
                self._left -= 1
            case ev.AssistantMessage():
                self._calls = {call.id for call in event.calls}
            case ev.JobStarted() if event.call_id in self._calls:  # not a subagent's job, or another session's
                self._requests[event.job] = self._request
            case ev.TurnEnded():
                self._is_resting = event.outcome == "done"
            case ev.Undone():  # the model would carry on with what the user has just taken back
                self._is_resting = False

    def due(self, unheard: Mapping[int, ev.JobEnded]) -> ev.Woken | None:
        """The event that begins a turn for these ended jobs, or None if their news waits for the user's message."""
        jobs = self._awaited(unheard)
        if not jobs or self._left <= 0:
            return None
        return ev.Woken(jobs=jobs, request=self._requests[max(jobs)])

    def is_held_back(self, unheard: Mapping[int, ev.JobEnded]) -> bool:
        """Whether these jobs would begin a turn, but for the limit on such turns in a row."""
        return bool(self._awaited(unheard)) and self._left <= 0

    def _awaited(self, unheard: Mapping[int, ev.JobEnded]) -> tuple[int, ...]:
        """The ended jobs that the resting model has been waiting for."""
        if not self._is_resting:
            return ()
        return tuple(job for job, ending in unheard.items() if job in self._requests and not _was_stopped(ending))

    def promise(self, *, may_wake: bool, exits_after_turn: bool) -> str:
        """What the model is told when a job starts. `may_wake` says that the front end starts turns for jobs."""
        if exits_after_turn:
            return f"It is stopped when you give your final answer. {_WAIT_FOR_IT}"
        if may_wake and self._left > 0:
            return "You will hear of its end, even if you have ended your turn by then, so you need not wait or poll."
        return f"Its end will not give you another turn. {_WAIT_FOR_IT}"


def _was_stopped(ending: ev.JobEnded) -> bool:
    return ending.exit_code is None or ending.exit_code in _TOLD_TO_STOP
