"""Labels are asked for beside the turn, and never hold it up."""

import json
import threading

import pytest

from bench import labels as evaluation
from shortlog_core import limits
from support.provider import Reply
from support.world import calls, edit, grep, read, shell, until


def labels(messages):
    return [message["summary"] for message in messages if message["type"] == "tool_use_summary"]


def searches(how_many):
    return [grep(f"x{number}") for number in range(how_many)]


def one_at_a_time(world, planned):
    """Each planned call is a batch, and each main reply waits for the previous batch's label to settle."""

    def main(request):
        done = len(world.requests()) - 1
        until(lambda: len(world.events("label")) == sum("labelling" in each for each in world.events("batch_ended")))
        return calls(planned[done]) if done < len(planned) else Reply("Done.")

    world.main = main


def test_one_small_request_for_each_batch_and_none_on_the_fast_path(either):
    either.labels()
    either.file("a.txt")
    either.script(calls(read("a.txt")), calls(grep("text"), text="I want to find it."))
    assert labels(either.query()) == ["Read a.txt", "Looked around"]
    (request,) = either.requests("quick")
    assert request.body["temperature"] == 0.3
    assert request.body["max_tokens"] == 60
    assert request.body.get("tools") is None
    assert "I want to find it." in request.messages[-1]["content"]


@pytest.mark.parametrize("why", ["no fast model", "setting", "variable", "refused"])
def test_no_request_when_the_gate_is_shut(world, why):
    if why != "no fast model":
        world.labels()
    world.set(experimental={"emitToolUseSummaries": why != "setting"})
    if why == "variable":
        world.env["SHORTLOG_EMIT_TOOL_USE_SUMMARIES"] = "0"
    world.script(calls(shell("make") if why == "refused" else grep("x")))
    assert labels(world.query()) == []
    assert len(world.provider.requests) == 2


def test_a_hanging_fast_model_delays_no_main_request(either, monkeypatch):
    monkeypatch.setattr(limits, "LABEL_WAIT_SECONDS", 0.1)
    release = threading.Event()
    either.labels(lambda request: release.wait(60) and Reply("Late"))
    either.script(*(calls(grep(f"x{number}")) for number in range(5)))
    assert either.query()[-1]["result"] == "All done."
    assert [event["outcome"] for event in either.events("label")] == ["cancelled"] * 5
    release.set()


def test_a_false_label_is_rejected(world):
    world.labels(lambda request: Reply("Fixed the bug"))
    world.script(calls(grep("x")))
    assert labels(world.query()) == []
    assert world.events("label")[0]["outcome"] == "rejected"


def test_a_model_that_mislabels_an_edit_is_held_to_the_next_ones_words(world):
    replies = iter(
        ["Doubled the patience", "Edited a.py to fix the bug", "Doubled the patience", "Set tries to 16 in a.py"]
    )
    world.labels(lambda request: Reply(next(replies)))
    world.file("a.py", "tries = 1\n")
    one_at_a_time(world, [edit("a.py", f"tries = {old}", f"tries = {2 * old}") for old in (1, 2, 4, 8)])
    assert labels(world.query(approval_mode="yolo")) == ["Doubled the patience", "Set tries to 16 in a.py"]


def test_the_evaluation_reports_on_a_file_of_batches(world, tmp_path, capsys):
    row = {
        "intent": "",
        "calls": [{"name": "Grep", "args": {"pattern": "x"}, "output": "", "ok": True}],
        "failed": False,
    }
    path = tmp_path / "batches.jsonl"
    path.write_text(f"{json.dumps(row)}\n" * 3)
    replies = iter(["Looked around", 'Searched for "x"', "Fixed the bug"])
    world.labels(lambda request: Reply(next(replies)))
    evaluation.main([str(path), "--model", "quick", "--base-url", world.provider.url])
    report = capsys.readouterr().out
    assert "labels shown: 2 of 3" in report
    assert "no more than the header: 1" in report
    assert "planted secret: 0 of 24" in report


def test_a_rejected_option_is_left_out_of_later_requests(either):
    refusal = Reply(status=400, error="Unsupported value: 'temperature'")
    either.labels(lambda request: refusal if "temperature" in request.body else Reply("Looked around"))
    one_at_a_time(either, searches(3))
    assert labels(either.query()) == ["Looked around"] * 2
    assert len(either.requests("quick")) == 3


@pytest.mark.parametrize(
    ("reply", "reason"),
    [(Reply(status=401), "_KEY"), (Reply(status=500), "500"), (Reply(reasoning="hmm", finish="length"), "thinking")],
)
def test_three_failures_pause_the_labels(either, reply, reason):
    either.labels(lambda request: reply)
    one_at_a_time(either, searches(5))
    assert either.query()[-1]["result"] == "Done."
    assert len(either.requests("quick")) == 3
    assert reason in either.events("label")[-1]["reason"]


def test_a_bare_fast_name_is_found_at_the_main_endpoint(either):
    either.provider.models = ["main", "quick-2"]
    either.script(calls(grep("x")))
    *_, result = messages = either.query(fast_model="quick-2")
    assert labels(messages) == ["Looked around"]
    assert result["usage"]["by_purpose"]["model_lookup"]["requests"] == 1
