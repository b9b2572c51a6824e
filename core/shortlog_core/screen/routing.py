"""Deciding what to do with a line that the user has entered in the REPL."""

from typing import Literal, NamedTuple

from shortlog_core.permissions.questions import Answer, Question, is_reply, read_answer

# When a built-in slash command may run: "at_once" even during a turn, "at_rest" only when nothing else is running.
CommandTiming = Literal["at_once", "at_rest"]
Destination = Literal[
    "choice",  # the line answers the open list of options
    "not_on_offer",  # the line is `a` or `always`, and the open permission question does not offer that answer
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


class ReplState(NamedTuple):
    """What the REPL is doing when a line is entered."""

    busy: bool = False  # a turn, a command or the agent's start-up is running
    in_turn: bool = False
    choosing: Literal["users_list", "models_list"] | None = None  # the open list of options, by who opened it
    question: Question | None = None  # the permission question that awaits an answer
    shown_at: float | None = None  # when that list or question was first drawn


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
        return "nowhere"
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
    if state.choosing == "users_list":  # as with /resume
        return True
    # The model opened the list, perhaps while the user was typing a message. So the line is a choice only if typing
    # began after the user could have read the list.
    typing_began_at = line.began_at or now  # a bare Enter has no first key
    return is_reply(typing_began_at, state.shown_at)


def _as_answer(line: EnteredLine, state: ReplState) -> Answer | Literal["not_on_offer"] | None:
    """The line's answer to the open question. None if the line is an ordinary message; the question then stays open."""
    if state.question is None or line.began_at is None:
        return None
    # A line begun before the user could have read the question must not answer it by accident.
    if not is_reply(line.began_at, state.shown_at):
        return None
    if answer := read_answer(line.text, state.question):
        return answer
    if line.text.lower() in ("a", "always"):  # `read_answer` would have accepted these if the question offered them
        return "not_on_offer"
    return None
