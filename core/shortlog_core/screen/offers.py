"""The answers that a question offers, one to a row."""

from typing import NamedTuple

from shortlog_core.permissions.questions import Answer, Question


class OfferedAnswer(NamedTuple):
    word: str  # what to type for it
    meaning: str
    answer: Answer


def offered_answers(question: Question) -> list[OfferedAnswer]:
    """The rows of the question's list, from "yes" to "no"."""
    rows = [OfferedAnswer("y", question.yes, Answer("once"))]
    if question.for_session:
        rows.append(OfferedAnswer("a", f"yes, and {question.for_session} for this session", Answer("session")))
    if question.rules:
        rows.append(OfferedAnswer("always", f"yes, and from now on: {', '.join(question.rules)}", Answer("always")))
    rows.append(OfferedAnswer("n", question.no, Answer("no")))
    return rows


def first_marked(question: Question) -> int:
    """The row on which the mark starts."""
    if question.starts_on_no:
        return len(offered_answers(question)) - 1
    return 0


def asked_back(question: Question) -> Question:
    """What is asked after a yes with more words, which may be a remark ("yes, nice") or a condition ("yes but…")."""
    return question._replace(
        yes="yes, exactly as shown; then the model gets your words",
        no="no; the model gets your words instead",
        for_session="",
        rules=(),
        starts_on_no=True,
    )
