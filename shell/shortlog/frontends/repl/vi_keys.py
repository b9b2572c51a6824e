"""Vi keys in the input line, for `general.vimMode`. prompt-toolkit has the keys; this fits its modes to the REPL."""

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.key_binding.vi_state import InputMode

from shortlog.frontends.repl.view import View


class ViKeys:
    def __init__(self, app: Application[None], buffer: Buffer, view: View) -> None:
        self._state = app.vi_state
        self._buffer = buffer
        self._view = view
        app.editing_mode = EditingMode.VI
        app.key_processor.before_key_press += self._insert_for_an_answer
        app.before_render += self._insert_for_an_answer

    @property
    def _awaits_an_answer(self) -> bool:
        return self._view.dialog is not None and not self._buffer.text

    def _insert_for_an_answer(self, _sender: object) -> None:
        """In normal mode, `n` would type nothing, and the Enter after it would take the marked yes."""
        if self._awaits_an_answer:
            self._state.reset()

    @property
    def mode(self) -> str:
        if self._buffer.selection_state:
            return "VISUAL"
        if self._state.input_mode == InputMode.NAVIGATION:
            return "NORMAL"
        if self._state.input_mode in (InputMode.REPLACE, InputMode.REPLACE_SINGLE):
            return "REPLACE"
        return "INSERT"

    @property
    def takes_escape(self) -> bool:
        """Whether Esc has a mode or an unfinished command, such as `d`, to leave. If not, it interrupts."""
        if self._awaits_an_answer:
            return False
        return self.mode != "NORMAL" or self._state.operator_func is not None

    def enter_normal_mode(self) -> None:
        self._buffer.complete_state = None
        if self.mode == "INSERT":  # as in vi, the cursor goes onto the last character that was typed
            self._buffer.cursor_left()
        self._buffer.exit_selection()
        self._state.input_mode = InputMode.NAVIGATION
