"""Where an entered line goes."""

import pytest

from shortlog_core.permissions.questions import QUIET_SECONDS, Answer, Preview, Question
from shortlog_core.screen.routing import EnteredLine, ReplState, destination

SHOWN = 100.0
TOO_SOON = SHOWN + QUIET_SECONDS - 0.01
IN_TIME = SHOWN + QUIET_SECONDS + 0.01
NOW = SHOWN + 10

YES_OR_NO = Question("Undo #1", Preview("a.txt"))
ABOUT_A_CALL = Question("Allow running make", Preview("make"), for_session="make", takes_words=True)

AT_REST = ReplState()
COMPACTING = ReplState(busy=True)
IN_TURN = ReplState(busy=True, in_turn=True)
ASKING = IN_TURN._replace(question=ABOUT_A_CALL, shown_at=SHOWN)
CONFIRMING = COMPACTING._replace(question=YES_OR_NO, shown_at=SHOWN)
USERS_LIST = COMPACTING._replace(choosing="users_list", shown_at=SHOWN)
MODELS_LIST = IN_TURN._replace(choosing="models_list", shown_at=SHOWN)


def where(text, state, began_at=IN_TIME, command=None, now=NOW):
    return destination(EnteredLine(text, text, began_at), command, state, now)


@pytest.mark.parametrize(
    ("text", "state", "expected"),
    [
        ("hello", AT_REST, "turn"),
        ("hello", IN_TURN, "queue"),
        ("hello", COMPACTING, "later"),
        ("/custom", AT_REST, "turn"),
        ("/custom", IN_TURN, "queue"),
        ("!ls", AT_REST, "own_command"),
        ("!ls", IN_TURN, "later"),
        ("!ls", COMPACTING, "later"),
        ("", AT_REST, "nowhere"),
        ("", IN_TURN, "nowhere"),
        ("", ASKING, "nowhere"),
        ("y", ASKING, Answer("once")),
        ("n", ASKING, Answer("no")),
        ("a", ASKING, Answer("session")),
        ("always", ASKING, "not_on_offer"),
        ("you must not", ASKING, Answer("no", "you must not")),
        ("yes please", ASKING, Answer("once")),
        ("yes but use ninja", ASKING, "unclear"),
        ("yes but only a.txt", CONFIRMING, "not_on_offer"),
        ("y", CONFIRMING, Answer("once")),
        ("A", CONFIRMING, "not_on_offer"),
        ("hello", CONFIRMING, "later"),
        ("2", USERS_LIST, "choice"),
        ("", USERS_LIST, "choice"),
        ("plain wood", MODELS_LIST, "choice"),
    ],
)
def test_a_line_goes_by_what_the_repl_is_doing(text, state, expected):
    assert where(text, state) == expected


@pytest.mark.parametrize("state", [AT_REST, COMPACTING, IN_TURN, ASKING, USERS_LIST, MODELS_LIST])
def test_some_commands_run_whatever_is_going_on(state):
    assert where("/stats", state, command="at_once") == "command"


@pytest.mark.parametrize(
    ("state", "expected"),
    [(AT_REST, "command"), (COMPACTING, "later"), (IN_TURN, "later"), (ASKING, "later"), (USERS_LIST, "later")],
)
def test_the_other_commands_wait_for_rest(state, expected):
    assert where("/clear", state, command="at_rest") == expected


@pytest.mark.parametrize(
    ("state", "began_at", "expected"),
    [
        (ASKING, SHOWN - 1, "queue"),
        (ASKING, TOO_SOON, "queue"),
        (ASKING, None, "queue"),
        (ASKING._replace(shown_at=None), IN_TIME, "queue"),
        (CONFIRMING, TOO_SOON, "later"),
        (MODELS_LIST, TOO_SOON, "queue"),
        (USERS_LIST, TOO_SOON, "choice"),
    ],
)
def test_a_line_begun_before_an_unexpected_question_could_be_read_is_a_message(state, began_at, expected):
    assert where("y", state, began_at) == expected


@pytest.mark.parametrize(("state", "taken"), [(ASKING, "marked"), (CONFIRMING, "marked"), (MODELS_LIST, "choice")])
@pytest.mark.parametrize(
    ("shown_at", "last_enter_at", "counts"),
    [
        (SHOWN, None, True),
        (SHOWN, NOW - 0.71, True),
        (SHOWN, NOW - 0.66, False),  # a held key's first repeat under X11
        (SHOWN, NOW - 0.03, False),
        (NOW - 0.39, None, False),
        (None, None, False),
    ],
)
def test_a_bare_enter_counts_only_after_a_pause(state, taken, shown_at, last_enter_at, counts):
    state = state._replace(shown_at=shown_at, last_enter_at=last_enter_at)
    assert where("", state, began_at=None) == (taken if counts else "nowhere")


def test_a_held_enter_takes_nothing_from_the_users_list():
    state = USERS_LIST._replace(last_enter_at=NOW - 0.5)
    assert where("", state, began_at=None) == "nowhere"


def test_a_message_begun_before_a_command_that_had_waited_is_no_choice():
    assert where("test", USERS_LIST._replace(asked_at=SHOWN), began_at=SHOWN - 1) == "later"


def test_a_line_that_has_waited_is_no_choice_from_the_users_list():
    assert where("!ls", USERS_LIST._replace(busy=False), began_at=None) == "own_command"


def test_a_folded_paste_is_never_run_as_a_command():
    line = EnteredLine(typed="[Pasted #1: 9 lines]", text="!rm data\n" * 9)
    assert destination(line, command=None, state=AT_REST, now=NOW) == "turn"
