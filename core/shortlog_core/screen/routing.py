"""Deciding what to do with a line that the user has entered in the REPL."""

from typing import Literal, NamedTuple

from shortlog_core.events import Attachment
from shortlog_core.permissions.questions import (
    Answer,
    Question,
    is_reply,
    names_a_lasting_yes,
    read_answer,
    starts_with_yes,
)

# A held key first repeats after up to 0.66 s (X11's default), by which time the next question may be on the screen.
KEY_REPEAT_SECONDS = 0.7

# When a built-in slash command may run: "at_once" even during a turn, "at_rest" only when nothing else is running.
CommandTiming = Literal["at_once", "at_rest"]
Destination = Literal[
    "choice",  # the line answers the open list of options
    "marked",  # Enter on an empty line, which takes the marked answer of the open question
    "unclear",  # a yes with more words, which may be a condition; the user is asked which they mean
    "not_on_offer",  # the line is meant as an answer, such as `always`, that the open question does not offer
    "nowhere",  # the line is empty
    "command",  # a built-in command, which starts now
    "own_command",  # the user's own shell command, typed as `!command`, which starts now
    "later",  # the line waits, and is entered again when the running turn or command has ended
    "queue",  # a message that joins the running turn
    "turn",  # a message that starts a turn
]


class EnteredLine(NamedTuple):
    typed: str  # as the input line showed it, with a placeholder for each large paste
    text: str  # with the placeholders replaced by the pasted text
    began_at: float | None = None  # when its first key was pressed; None for a deferred line or a command-line prompt
    images: tuple[Attachment, ...] = ()  # pasted from the clipboard


class ReplState(NamedTuple):
    """What the REPL is doing when a line is entered."""

    busy: bool = False  # a turn, a command or the agent's start-up is running
    in_turn: bool = False
    choosing: Literal["users_list", "models_list"] | None = None  # the open list of options, by who opened it
    question: Question | None = None  # the permission question that awaits an answer
    shown_at: float | None = None  # when that list or question was first drawn
    asked_at: float = 0.0  # when the command began that opened the user's list
    last_enter_at: float | None = None  # when Enter was last pressed before this line; None if the mark has moved since


def destination(line: EnteredLine, command: CommandTiming | None, state: ReplState, now: float) -> Destination | Answer:
    """Where the line goes or, if it answers the open permission question, that answer.

    `command` is the timing of the built-in command that the line names, or None if it names none.
    """
    if command == "at_once":
        return "command"
    if command == "at_rest":
        return "later" if state.busy else "command"
    if _is_choice(line, state, now):
        return "choice"
    if not line.text:
        return "marked" if state.question and _is_deliberate_enter(line, state, now) else "nowhere"
    if answer := _as_answer(line, state):
        return answer
    if line.typed.startswith("!"):  # `typed`, not `text`: a large paste that starts with `!` must not run as a command
        return "later" if state.busy else "own_command"
    if not state.busy:
        return "turn"
    return "queue" if state.in_turn else "later"


def _is_choice(line: EnteredLine, state: ReplState, now: float) -> bool:
    """Whether the line answers the open list of options."""
    if not state.choosing:
        return False
    is_users_list = state.choosing == "users_list"  # as with /resume
    if not line.text and is_users_list:
        return not _may_be_held(state, now)
    if not line.text:
        return _is_deliberate_enter(line, state, now)
    if line.began_at is None:  # it was entered earlier, and has waited
        return False
    asked_at = state.asked_at if is_users_list else None
    return is_typed_for_list(line.began_at, asked_at, state.shown_at)


def is_typed_for_list(began_at: float, asked_at: float | None, shown_at: float | None) -> bool:
    """Whether typing was meant for a list, which may have opened while the user was typing a message.

    Their own list can be typed ahead for, from `asked_at`, when its command began. The model's has no `asked_at`, and
    has to be read first.
    """
    if asked_at is None:
        return is_reply(began_at, shown_at)
    return began_at >= asked_at


def _is_deliberate_enter(line: EnteredLine, state: ReplState, now: float) -> bool:
    """Whether an Enter with no text was pressed for the open question, not held down or meant for something else."""
    if line.began_at is not None:  # the line holds white space, or is the start of a paste
        return False
    return not _may_be_held(state, now) and is_reply(now, state.shown_at)


def _may_be_held(state: ReplState, now: float) -> bool:
    return state.last_enter_at is not None and now - state.last_enter_at < KEY_REPEAT_SECONDS


def _as_answer(line: EnteredLine, state: ReplState) -> Answer | Destination | None:
    """The line's answer to the open question. None if the line is an ordinary message; the question then stays open."""
    if state.question is None or line.began_at is None:
        return None
    # A line begun before the user could have read the question must not answer it by accident.
    if not is_reply(line.began_at, state.shown_at):
        return None
    if answer := read_answer(line.text, state.question):
        return answer
    if starts_with_yes(line.text):
        return "unclear" if state.question.takes_words else "not_on_offer"
    if names_a_lasting_yes(line.text):
        return "not_on_offer"
    return None
