"""The user at the shell, for flags that show a plan and ask before they change anything."""

import os
import sys
import termios

from shortlog.screen.printing import warn
from shortlog_core.errors import UserError
from shortlog_core.events import Level
from shortlog_core.permissions.questions import Answer, Question, read_answer
from shortlog_core.text import printable, revealed

_CTRL_G = "\x07"
_CONTROL_CHARACTERS = 6  # the index of that list in a terminal's attributes
_LONGEST_ANSWER = 4096


class ShellUser:
    def __init__(self, *, says_yes: bool) -> None:
        """`says_yes` is `-y`."""
        self.present = os.isatty(0) and os.isatty(1)
        self.all_went_well = True  # every question was answered with yes, and no error was told
        self._says_yes = says_yes
        self._last_preview: list[str] = []  # its lines, which stay on the screen

    def answer(self, question: Question) -> Answer:
        self._last_preview = question.preview.text.splitlines()
        if question.preview.text:
            print(revealed(question.preview.text), end="\n\n", flush=True)
        if self._says_yes:
            return Answer("once")
        if self.present:
            answer = _ask(question)
        else:
            action = question.text[0].lower() + question.text[1:]
            warn(f"There is no terminal to ask on. Add -y to {action}.")
            answer = Answer("nobody")
        if answer.choice in ("no", "nobody"):
            self.all_went_well = False
        return answer

    async def approve(self, question: Question) -> Answer:
        return self.answer(question)

    async def ask(self, title: str, options: object, secret: bool = False) -> None:
        return None

    def tell(self, text: str, level: Level = "info") -> None:
        if level == "info" and text in self._last_preview:
            return
        if level == "error":
            self.all_went_well = False
        if level == "info":
            print(printable(text), flush=True)
        else:
            warn(text)


def _ask(question: Question) -> Answer:
    offers = f"y, n, or Ctrl+G to edit {question.editable_name}" if question.editable else "y or n"
    while True:
        typed = _read_line(printable(f"{question.text}? ({offers}) "))
        if not typed:  # Ctrl+D
            return Answer("no")
        if typed.endswith(_CTRL_G) and question.editable:
            from shortlog.editor import edited

            try:
                return Answer("edited", edited(question.editable))
            except UserError as error:
                warn(str(error))
        elif answer := read_answer(typed, question):
            return answer


def _read_line(prompt: str) -> str:
    """A line that ends at Enter or at Ctrl+G. Keys that were typed before the question are dropped."""
    original = termios.tcgetattr(0)
    modes = termios.tcgetattr(0)
    modes[_CONTROL_CHARACTERS][termios.VEOL] = _CTRL_G.encode()
    termios.tcsetattr(0, termios.TCSAFLUSH, modes)
    try:
        print(prompt, end="", flush=True)
        typed = os.read(0, _LONGEST_ANSWER).decode(sys.stdin.encoding, "replace")
    finally:
        termios.tcsetattr(0, termios.TCSANOW, original)
    if not typed.endswith("\n"):
        print()
    return typed
