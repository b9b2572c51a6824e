"""Providers that misbehave, on the direct route and through litellm."""

import json
import socket

import pytest

from shortlog import UserError
from support.provider import Provider, Reply
from support.wires import SIGNATURE
from support.world import KEY, calls, read, write


def piece(arguments, name="read_file", **head):
    return {"tool_calls": [{**head, "type": "function", "function": {"name": name, "arguments": arguments}}]}


A = '{"file_path": "a"}'
B = '{"file_path": "b"}'


@pytest.mark.parametrize(
    "deltas",
    [
        [piece(A, index=0, id="x"), piece(B, index=0, id="y")],
        [piece(A, id="x"), piece(B, id="y")],
        [piece(A, index=0, id=""), piece(B, index=1)],
        [piece(A, index=0, id="x"), piece(B, index=1, id="x")],
        [piece(A[:5], index=0, id="x"), piece(B[:5], index=1, id="y"), piece(A[5:], index=0), piece(B[5:], index=1)],
    ],
)
def test_odd_streams_give_the_calls_that_were_meant(either, deltas):
    either.file("a", "A")
    either.file("b", "B")
    either.script(Reply(deltas=deltas, finish="stop"), Reply(deltas=deltas, finish="stop"))
    either.query()
    assert [result[2] for result in either.results()] == ["A", "B", "A", "B"]
    assert len({m["tool_call_id"] for m in either.requests()[-1].messages if m["role"] == "tool"}) == 4


def test_bad_calls_run_nothing_and_tell_the_model(either):
    either.file("a", "1\n2\n3\n")
    bad = [("write_file", '{"file_path": "x", "content": "y'), ("nope", {}), write("x", 5)]
    results = either.use(*bad, read("a", offset="2"), ("list_directory", ""))
    for result, said in zip(
        results, ["not valid JSON", "no tool named 'nope'", "must be a string", "3\n", "a"], strict=True
    ):
        assert said in result
    assert not (either.project / "x").exists()


@pytest.mark.parametrize(
    ("reply", "said"),
    [(calls(write("x", ""), finish="length"), "output limit"), (calls(*[write("x", "")] * 101), "at most 100")],
)
def test_a_cut_off_or_huge_batch_does_not_run(either, reply, said):
    either.script(reply)
    either.query(approval_mode="yolo")
    assert said in either.results()[0]
    assert not (either.project / "x").exists()


@pytest.mark.parametrize(
    "fault",
    [
        Reply("Half of it", tool_calls=[write("x", "")] * 9, cut=True),
        Reply("Half of it", tool_calls=[write("x", "")] * 9, unfinished=True),
        Reply(
            deltas=[
                {"content": "Half"},
                piece('{"file_path":"x","content":""}', "write_file", index=0),
                {"error": {"message": "busy"}},
            ]
        ),
        Reply(status=429),
        Reply(status=503, error="down"),
    ],
)
def test_a_passing_fault_is_retried_visibly(either, fault, no_waiting):
    either.script(fault, "Whole.")
    messages = either.query(approval_mode="yolo")
    assert [m["message"]["content"] for m in messages if m["type"] == "assistant"] == [
        [{"type": "text", "text": "Whole."}]
    ]
    assert len(either.requests()) == len(either.events("request")) == 2
    assert len(either.events("retry")) == 1
    assert not (either.project / "x").exists()


def test_retry_after_is_honoured_and_retries_end(either, no_waiting, monkeypatch):
    either.main = lambda request: Reply(status=500, error="down")
    assert "down" in either.query()[-1]["result"]
    assert len(either.requests()) == 6
    monkeypatch.undo()
    either.main = lambda request: (
        Reply("OK") if len(either.requests()) > 7 else Reply(status=429, headers={"Retry-After": "0.25"})
    )
    either.query()
    assert either.events("retry")[0]["delay"] == 0.25


def test_a_stalled_stream_is_retried(world, no_waiting):
    world.endpoints(timeout=1000)
    world.script(Reply("Slow", chunk_delay=30), "Quick.")
    assert world.query()[-1]["result"] == "Quick."


@pytest.mark.parametrize(("status", "fix"), [(401, "_KEY."), (404, "Check the model's name")])
def test_a_lasting_fault_is_one_line_with_the_fix(either, status, fix):
    either.script(Reply(status=status, error=f"No luck with {KEY}"))
    result = either.query()[-1]
    assert result["is_error"]
    assert "No luck" in result["result"]
    assert fix in result["result"]
    assert KEY not in result["result"]
    assert "\n" not in result["result"]
    assert len(either.requests()) == 1
    assert either.query(resume=result["session_id"])[-1]["result"] == "All done."


def test_a_refused_connection(either):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        either.provider.url = either.env["OPENAI_BASE_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        either.endpoints()
        assert "Check that the server is running" in either.query()[-1]["result"]


def test_an_unknown_model_lists_the_choices(world):
    with pytest.raises(UserError, match=r"No model is named nope\. Choices: main, quick"):
        world.query(model="nope")
    with pytest.raises(UserError, match="nope is no provider"):
        world.query(model="nope/x")


def test_a_missing_key_is_named(world):
    del world.env["MY_KEY"]
    assert "MY_KEY, the key of main, is not set" in world.query()[-1]["result"]
    assert world.provider.requests == []


def test_reasoning_is_echoed_also_after_resume_but_not_to_another_provider(either):
    either.script(calls(read("a"), reasoning="pondering"))
    session = either.query()[-1]["session_id"]
    either.query(resume=session)
    assert [request.messages[2]["reasoning_content"] for request in either.requests()[1:]] == ["pondering"] * 2
    with Provider(lambda request: Reply("Hi")) as other:
        either.set(modelProviders={"openai": [{"id": "other", "baseUrl": other.url}]})
        either.query(model="other", resume=session)
    assert "pondering" not in json.dumps(other.requests[0].body)


def test_the_fast_model_gets_nothing_of_the_main_endpoint(either):
    with Provider(lambda request: Reply("Read two files")) as other:
        endpoints = either.settings.get("modelProviders", {"openai": []})["openai"]
        either.set(modelProviders={"openai": [*endpoints, {"id": "far", "baseUrl": other.url}]}, fastModel="far")
        either.file("a", KEY)
        either.use(read("a"), ("grep_search", {"pattern": "main"}))
    (request,) = other.requests
    assert "authorization" not in request.headers
    assert KEY not in json.dumps(request.body)
    assert either.requests()[0].headers["authorization"] == f"Bearer {KEY}"


def test_the_prefix_is_stable_and_cached_tokens_are_counted(either):
    either.script(calls(read("a"), cached=64), calls(read("b")))
    usage = either.query()[-1]["usage"]
    _, second, third = either.requests()
    assert third.messages[: len(second.messages)] == second.messages
    assert third.body["tools"] == second.body["tools"]
    assert usage["cache_read_input_tokens"] == 64


def test_the_direct_route_reuses_its_connection_and_lets_extra_body_win(world):
    world.endpoints(extra_body={"top_k": 3, "stream_options": None})
    world.script(calls(read("a")), calls(read("b")))
    world.query()
    assert len(world.provider.connections) == 1
    assert world.requests()[0].body["top_k"] == 3
    assert world.requests()[0].body["stream_options"] is None


def test_the_direct_route_honours_a_proxy(world):
    proxy = world.provider.url.removesuffix("/v1")
    world.provider.url = "http://127.0.0.1:9/v1"
    world.env["HTTP_PROXY"] = proxy
    world.endpoints()
    world.query()
    assert world.requests()[0].path == "http://127.0.0.1:9/v1/chat/completions"


NATIVE = {
    "anthropic": (
        "anthropic/claude-sonnet-5-5",
        "anthropic/claude-haiku-5-5",
        "prompt is too long: 9 tokens > 8 maximum",
    ),
    "gemini": (
        "gemini/gemini-3.8-flash",
        "gemini/gemini-2.5-flash-lite",
        "The input token count (9) exceeds the maximum number of tokens allowed (8).",
    ),
}


@pytest.fixture(params=NATIVE)
def native(world, request):
    name = request.param.upper()
    main, fast, world.too_long = NATIVE[request.param]
    world.env |= {f"{name}_API_BASE": world.provider.url.removesuffix("/v1"), f"{name}_API_KEY": KEY}
    world.set(model={"name": main}, fastModel=fast)
    world.name = request.param
    world.sent = lambda: [r.body for r in world.provider.requests if r.model in main]
    return world


def test_native_formats_carry_calls_thinking_usage_and_labels(native):
    native.file("a", "AAA" * 2000)
    native.file("b", "BBB")
    native.script(calls(read("a"), read("b"), text="Looking.", reasoning="pondering", cached=40), "Done.", "Again.")
    *_, result = messages = native.query()
    assert result["result"] == "Done."
    assert [m["summary"] for m in messages if m["type"] == "tool_use_summary"] == ["Looked around"]
    assert result["usage"]["by_purpose"]["main"] == {
        "requests": 2,
        "input_tokens": 240,
        "output_tokens": 14,
        "cache_read_input_tokens": 40,
    }
    assert native.events("request")[0]["usage"]["cost"] > 0
    native.query(resume=result["session_id"])
    (label,) = (request.body for request in native.provider.requests if request.body not in native.sent())
    assert "tools" not in label
    for body in native.sent()[1:]:
        if native.name == "anthropic":
            thinking, _, *uses = body["messages"][1]["content"]
            assert thinking == {"type": "thinking", "thinking": "pondering", "signature": SIGNATURE}
            assert [block["tool_use_id"] for block in body["messages"][2]["content"]] == [use["id"] for use in uses]
            assert "cache_control" in body["system"][-1]
            assert "cache_control" in json.dumps(body["messages"][-1])
            assert label["max_tokens"] == 60
            assert label["thinking"] == {"type": "disabled"}
            assert "cache_control" not in json.dumps(label)
        else:
            made = [part for part in body["contents"][1]["parts"] if "function_call" in part or "functionCall" in part]
            assert len(made) == len(body["contents"][2]["parts"]) == 2
            assert made[0]["thoughtSignature"] == SIGNATURE
            assert label["generationConfig"]["thinkingConfig"]["thinkingBudget"] == 0
        assert "BBB" in json.dumps(body)


def test_native_formats_recover_from_overflow_and_a_cut(native, no_waiting):
    native.file("a", "AAA" * 2000)
    native.set(fastModel="")
    too_long = Reply(status=400, error={"type": "error", "error": {"code": 400, "message": native.too_long}})
    cut = Reply("Half", tool_calls=[write("x", "")] * 3, reasoning="hmm", unfinished=True)
    native.script(calls(read("a")), too_long, cut, "Done.")
    assert native.query(approval_mode="yolo")[-1]["result"] == "Done."
    assert "AAA" not in json.dumps(native.sent()[-1])
    assert not (native.project / "x").exists()
