"""What each key does."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from prompt_toolkit.application import get_app
from prompt_toolkit.filters import Condition, FilterOrBool, has_completions, has_focus, to_filter
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.keys import Keys

from shortlog.frontends.repl.asking import Asking
from shortlog.frontends.repl.choosing import Choosing
from shortlog.frontends.repl.controller import Repl
from shortlog.frontends.repl.input_line import InputLine

if TYPE_CHECKING:
    from shortlog.frontends.repl.vi_keys import ViKeys

_MODIFIER_CODES = range(2, 9)  # an escape sequence's modifier is 1 + a bit mask of Shift (1), Alt (2) and Ctrl (4)


def learn_modified_enter() -> None:
    """Makes prompt-toolkit treat Shift+Enter, Alt+Enter and Ctrl+Enter as Ctrl+J, which inserts a new line.

    Terminals send different escape sequences for these keys.
    """
    for modifiers in _MODIFIER_CODES:
        ANSI_SEQUENCES[f"\x1b[13;{modifiers}u"] = Keys.ControlJ  # kitty's protocol
        ANSI_SEQUENCES[f"\x1b[27;{modifiers};13~"] = Keys.ControlJ  # xterm's modifyOtherKeys
        ANSI_SEQUENCES[f"\x1b[13;{modifiers}~"] = Keys.ControlJ
    ANSI_SEQUENCES["\x1bOM"] = Keys.ControlJ  # Konsole
    ANSI_SEQUENCES["\x1b[13u"] = Keys.ControlM  # plain Enter, in kitty's protocol


def key_bindings(repl: Repl, line: InputLine, vi: "ViKeys | None") -> KeyBindings:
    bindings = KeyBindings()

    def bind(*keys: str, to: Callable[[], object], when: FilterOrBool = True, eager: bool = False) -> None:
        def handler(_event: object) -> None:
            to()

        bindings.add(*keys, filter=has_focus(line.buffer) & to_filter(when), eager=eager)(handler)

    line_is_empty = Condition(lambda: not line.buffer.text)
    has_queued = Condition(lambda: bool(repl.view.queued))
    choosing = Condition(lambda: isinstance(repl.view.dialog, Choosing)) & ~has_completions
    asking = Condition(lambda: isinstance(repl.view.dialog, Asking))
    has_mark = choosing | (asking & line_is_empty)
    # Alt+Enter arrives as Esc and then Enter, so Esc counts as a key of its own only if no other key is queued.
    no_key_follows = Condition(lambda: not get_app().key_processor.input_queue)

    bind("enter", to=line.enter)
    bind("c-j", to=line.new_line)
    bind("escape", "enter", to=line.new_line)
    bind("tab", to=line.complete)
    bind("s-tab", to=repl.agent.permissions.next_mode)
    bind("c-o", to=repl.switch_view)
    bind("c-c", to=partial(_interrupt_clear_or_quit, repl, line))
    bind("escape", to=partial(_escape, repl, line, vi), when=no_key_follows, eager=True)
    bind("c-d", to=lambda: repl.user.terminal.exit(), when=line_is_empty)
    bind("c-g", to=partial(_edit, repl, line))
    bind("c-x", "c-e", to=partial(_edit, repl, line))
    bind("c-v", to=line.paste_image, eager=True)
    bind("c-z", to=lambda: get_app().suspend_to_background())
    bind("c-l", to=lambda: repl.user.terminal.refresh())  # prompt-toolkit's default binding would clear the screen
    bind("c-b", to=partial(_background_or_left, repl, line))
    bind("up", to=repl.take_back, when=has_queued & line_is_empty)
    bind("up", to=partial(repl.move_mark, by=-1), when=has_mark)
    bind("down", to=partial(repl.move_mark, by=1), when=has_mark)
    bindings.add(Keys.BracketedPaste)(lambda event: line.paste(event.data, into=event.current_buffer))
    return bindings


def _interrupt_clear_or_quit(repl: Repl, line: InputLine) -> None:
    """Ctrl+C: interrupts any running work, or else clears the line. Pressed twice on an empty line, it quits."""
    interrupted = repl.interrupt()
    if not line.buffer.text:
        repl.quit_if_repeated()
    elif not interrupted or _narrows_a_list(repl):
        line.clear()


def _escape(repl: Repl, line: InputLine, vi: "ViKeys | None") -> None:
    if vi and vi.takes_escape:
        vi.enter_normal_mode()
    elif has_completions():
        line.buffer.cancel_completion()
    else:
        if _narrows_a_list(repl):  # what was typed to narrow the list goes with it
            line.clear()
        repl.escape()


def _narrows_a_list(repl: Repl) -> bool:
    """Whether the text in the input line was typed for a list that the user opened."""
    open_list = repl.list_opened_by_user()
    return open_list is not None and not open_list.draft_is_a_message


def _edit(repl: Repl, line: InputLine) -> None:
    if repl.edit_question():
        return
    editing = line.open_in_editor()
    editing.add_done_callback(lambda _: repl.user.terminal.refresh())


def _background_or_left(repl: Repl, line: InputLine) -> None:
    """Ctrl+B: moves the running command to the background. With no command running, it moves the cursor left."""
    if not repl.agent.jobs.move_to_background():
        line.buffer.cursor_left()
