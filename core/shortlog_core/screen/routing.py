"""Where a line that the user has entered goes."""

from typing import Literal, NamedTuple

from shortlog_core.permissions.questions import Answer, Question, is_reply, read_answer

# When a built-in command runs: at once, even beside a turn, or only when nothing else is running.
CommandTiming = Literal["at_once", "at_rest"]
Destination = Literal[
    "choice",  # it answers the list that is open
    "not_on_offer",  # it is an answer that the open question does not offer
    "nowhere",  # it is empty
    "command",  # a built-in command, which starts now
    "own_command",  # a `!command`, which starts now
    "later",  # it is entered again when the work in hand has ended
    "queue",  # a message that joins the running turn
    "turn",  # a message that starts a turn
]


class EnteredLine(NamedTuple):
    typed: str  # as it stood in the input line
    text: str  # with its pastes unfolded
    began_at: float | None = None  # the time of its first key, if it comes straight from the keyboard


class ReplState(NamedTuple):
    """What the REPL is doing when a line is entered."""

    busy: bool = False  # with a turn, a command or its own start
    in_turn: bool = False
    choosing: bool = False  # a list is open
    question: Question | None = None  # one that awaits its answer
    shown_at: float | None = None  # when that list or question was first drawn


def destination(line: EnteredLine, command: CommandTiming | None, state: ReplState, now: float) -> Destination | Answer:
    """Where the line goes, or the answer that it gives. `command` is None unless it names a built-in command."""
    if command == "at_once":
        return "command"
    if command == "at_rest":
        return "later" if state.busy else "command"
    if _is_choice(line, state, now):
        return "choice"
    if not line.text:
        return "nowhere"
    if answer := _as_answer(line, state):
        return answer
    if line.typed.startswith("!"):
        return "later" if state.busy else "own_command"
    if not state.busy:
        return "turn"
    return "queue" if state.in_turn else "later"


def _is_choice(line: EnteredLine, state: ReplState, now: float) -> bool:
    if not state.choosing:
        return False
    if not state.in_turn:  # the user asked for this list
        return True
    # The model's list may have come in the middle of a message.
    return is_reply(line.began_at or now, state.shown_at)


def _as_answer(line: EnteredLine, state: ReplState) -> Answer | Literal["not_on_offer"] | None:
    """What the line says to the open question. None means that it is a message, and the question stays."""
    if state.question is None or line.began_at is None:
        return None
    if not is_reply(line.began_at, state.shown_at):
        return None
    if answer := read_answer(line.text, state.question):
        return answer
    if line.text.lower() in ("a", "always"):
        return "not_on_offer"
    return None
