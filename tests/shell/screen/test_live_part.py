"""What stands below the transcript."""

from shortlog.frontends.repl.view import View
from shortlog_core import events as ev
from shortlog_core.session.history import History


def test_the_checklist_is_that_of_the_session_in_hand(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    view = View("/project", compact=True)
    history = History("/project")
    history.apply(ev.TodosSet(todos=(ev.Todo("Write it", "in_progress"),)))
    assert view.frame(history, width=40, room=20).live == ["", "  ▸ Write it"]
    assert view.frame(History("/project"), width=40, room=20).live == []
