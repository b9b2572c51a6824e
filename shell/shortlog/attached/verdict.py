"""The receipt that ends another agent's turn."""

import time
from dataclasses import replace
from pathlib import Path

from shortlog.attached.known_marks import load_marks, save_marks
from shortlog.attached.state import HookState
from shortlog.changes.ignored import Ignored
from shortlog.session.saved import Needs, SavedSession
from shortlog.verbs.receipt import settings_mention_receipt
from shortlog_core import events as ev
from shortlog_core.attached import answers
from shortlog_core.changes.log import ChangeLog
from shortlog_core.checks.log import CheckLog, OwnChecks
from shortlog_core.errors import UserError
from shortlog_core.formats.peer_hooks import HookCall
from shortlog_core.tools.calls.registry import spec_for
from shortlog_core.tools.wording import NO_RESULT
from shortlog_core.values import Json

_WAITS_FOR_THE_FILE = (0.1, 0.4)  # seconds


class _ReadTurn:
    """The session as far as its file goes."""

    def __init__(self, transcript: Path, root: str, data: Path) -> None:
        self.session = SavedSession(transcript, root, data, Needs(changes=True))
        self.changes = ChangeLog()
        self.checks = CheckLog(self.changes)
        self.first_batch = 1  # of the latest turn
        self._delegating: set[str] = set()  # the ids of the calls that start a subagent
        self.session.marks.update(load_marks(self.session.annex))
        for event in self.session.events():
            if isinstance(event, ev.UserMessage) and not self.checks.in_turn:
                self.first_batch = self.changes.batch + 1
            self.changes.apply(self._with_subagents_watched(event))
            self.checks.apply(event)
        save_marks(self.session.annex, self.session.marks)

    def _with_subagents_watched(self, event: ev.Stored) -> ev.Stored:
        """A subagent that is still at work has not been missed. Its own calls come to the hook."""
        match event:
            case ev.AssistantMessage():
                self._delegating.update(call.id for call in event.calls if spec_for(call).kind == "delegate")
            case ev.Nested(event=ev.ToolResult() as result) if result.verdict == NO_RESULT:
                return replace(event, event=replace(result, unwatched=False))
            case ev.ToolResult() if event.call_id in self._delegating:
                return replace(event, unwatched=False)
        return event


def verdict_on_turn(call: HookCall, state: HookState, transcript: Path, data: Path) -> Json:
    turn = _read_to_the_answer(call.answer, transcript, state.root, data)
    receipt = None
    if turn.checks.may_need_receipt(any_command=True):
        from shortlog_core.checks.receipt import Receipts

        own_checks, sends_back = _receipt_settings(state)
        receipts = Receipts(own_checks)
        so_far = turn.checks.so_far()
        if sends_back and not call.was_sent_back:
            doubts = receipts.sent_back(so_far)
            if doubts:
                return answers.sending_back(doubts)
        receipt = receipts.of_turn(so_far, turn.session.load, Ignored(state.root))
    uncaptured = [batch for batch in turn.changes.unwatched_batches() if batch >= turn.first_batch]
    problems = state.problems
    state.problems = []
    return answers.verdict(receipt, uncaptured, problems)


def _read_to_the_answer(answer: str, transcript: Path, root: str, data: Path) -> _ReadTurn:
    """The agent may still be writing its file. A verdict on half a turn would doubt a run that it has not seen."""
    size = transcript.stat().st_size
    turn = _ReadTurn(transcript, root, data)
    for seconds in _WAITS_FOR_THE_FILE:
        if turn.checks.turn.answer or not answer:
            break
        time.sleep(seconds)
        if transcript.stat().st_size != size:
            size = transcript.stat().st_size
            turn = _ReadTurn(transcript, root, data)
    if not turn.checks.turn.answer:
        turn.checks.turn = turn.checks.turn._replace(answer=answer)
    return turn


def _receipt_settings(state: HookState) -> tuple[OwnChecks, bool]:
    """`receipt.checks` and `receipt.sendBack`. The hook must work with no settings, and with broken ones."""
    if not settings_mention_receipt(state.root):
        return {}, False
    from shortlog.settings.config import Config, Options

    try:
        settings = Config(state.root, Options()).settings
    except (UserError, OSError):
        return {}, False
    return settings.own_checks, settings.send_back
