"""What single providers need, each against a server that answers as that provider does."""

import json
import re

import pytest

from support.provider import Reply
from support.world import calls, read

CLAUDE = "anthropic/claude-sonnet-5-5"
GEMINI = "gemini/gemini-3.8-flash"
QWEN_EFFORTS = "Unexpected reasoning effort high. Supported types are xhigh (default), medium, and low."


def last(world):
    return world.provider.requests[-1]


def test_the_first_request_in_a_repository_has_one_user_message(wired):
    wired.git("init")
    wired.file("a")
    wired.query()
    assert [message["role"] for message in last(wired).messages if message["role"] != "system"] == ["user"]


def test_dashscopes_limit_for_a_minute_is_waited_out(by_name, no_waiting):
    error = {"code": "insufficient_quota", "message": "You exceeded your current quota."}
    by_name.script(Reply(status=429, error={"error": error}))
    assert by_name.query(model="dashscope/qwen3.7-plus")[-1]["result"] == "All done."


def test_the_wait_for_a_limit_is_shown(world):
    world.script(Reply(status=429, error="Slow down"))
    with world.repl("go") as screen:
        assert re.search(r"Slow down\. That is a rate limit\. Retrying in [56]s", screen.see("Retrying in"))


@pytest.mark.parametrize("name", [GEMINI, "openrouter/google/gemini-3.8-flash"])
def test_geminis_daily_quota_is_one_attempt(by_name, no_waiting, name):
    details = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}, {"retryDelay": "1s"}]
    error = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    by_name.main = lambda request: Reply(status=429, error={"error": error})
    assert "limit for the day" in by_name.query(model=name)[-1]["result"]
    assert len(by_name.provider.requests) == 1


@pytest.mark.parametrize(
    ("name", "finish"),
    [(GEMINI, "MALFORMED_RESPONSE"), ("zai/m", "network_error"), ("deepseek/m", "insufficient_system_resource")],
)
def test_a_reply_that_ends_in_a_failure_is_asked_for_again(by_name, no_waiting, name, finish):
    by_name.script(Reply("Half of", finish=finish))
    assert by_name.query(model=name)[-1]["result"] == "All done."


def test_mistrals_word_for_a_cut_reply(by_name):
    by_name.script(Reply("Half of", finish="model_length"))
    assert "output limit" in by_name.query(model="mistral/m")[-1]["result"]


def test_z_ais_words_for_an_overflow_lead_to_compaction(by_name):
    by_name.file("a", "AAA" * 999)
    by_name.script(calls(read("a")), Reply(status=400, error={"error": {"code": "1261", "message": "Prompt too long"}}))
    assert by_name.query(model="zai/m")[-1]["result"] == "All done."


@pytest.mark.parametrize(("following", "gets_it"), [("mistral/m", True), ("mistral/other", False), ("groq/m", False)])
def test_mistrals_thinking_goes_back_to_a_model_that_takes_it(by_name, following, gets_it):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    by_name.script(Reply(deltas=[{"content": [thinking]}, {"content": "Yes."}]))
    session = by_name.query(model="mistral/m")[-1]["session_id"]
    by_name.query(model=following, resume=session)
    content = [thinking, {"type": "text", "text": "Yes."}] if gets_it else "Yes."
    assert last(by_name).messages[2] == {"role": "assistant", "content": content}


def test_deepseek_gets_reasoning_on_every_assistant_message(by_name):
    by_name.script(calls(read("a"), reasoning="Hm."), "Read.")
    session = by_name.query(model="deepseek/m")[-1]["session_id"]
    by_name.query(model="deepseek/m", resume=session)
    replies = [message for message in last(by_name).messages if message["role"] == "assistant"]
    assert [reply.get("reasoning_content") for reply in replies] == ["Hm.", ""]


@pytest.mark.parametrize("name", [CLAUDE, f"litellm/{CLAUDE}"])
def test_claude_is_asked_to_stream_a_calls_arguments(by_name, name):
    by_name.query(model=name)
    assert {tool.get("eager_input_streaming") for tool in last(by_name).body["tools"]} == {True}


def test_claude_at_openrouter_is_asked_by_a_header(by_name):
    by_name.query(model=f"openrouter/{CLAUDE}")
    assert "fine-grained-tool-streaming" in last(by_name).headers.get("x-anthropic-beta", "")


@pytest.mark.parametrize(("name", "field"), [(CLAUDE, "eager_input_streaming"), ("mistral/m", "prompt_cache_key")])
def test_a_gateway_that_refuses_an_extra_field_does_without(by_name, name, field):
    by_name.script(Reply(status=400, error=f"{field}: Extra inputs are not permitted"), calls(read("a")))
    assert by_name.query(model=name)[-1]["result"] == "All done."
    assert [field in json.dumps(request.body) for request in by_name.provider.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("xai/m", "x-grok-conv-id"),
        ("litellm/xai/m", "x-grok-conv-id"),
        ("openrouter/a/b", "x-session-id"),
        ("mistral/m", "prompt_cache_key"),
    ],
)
def test_the_sessions_id_leads_to_its_cache(by_name, name, field):
    session = by_name.query(model=name)[-1]["session_id"]
    assert (last(by_name).headers | last(by_name).body).get(field) == session


def test_a_subagent_has_an_id_of_its_own_for_the_cache(by_name):
    by_name.script(calls(("agent", {"description": "Look", "prompt": "look"})), calls(read("a")))
    by_name.query(model="xai/m")
    main, inner, inner_again, _ = (request.headers["x-grok-conv-id"] for request in by_name.provider.requests)
    assert main != inner == inner_again


@pytest.mark.parametrize("refusal", [Reply(status=500, error=QWEN_EFFORTS), Reply(status=400, error=QWEN_EFFORTS)])
def test_an_effort_that_the_template_refuses_becomes_the_nearest_that_it_lists(world, refusal):
    world.script(refusal, calls(read("a")))
    done = world.run("-p", "go", "--effort", "high")
    assert [request.body["reasoning_effort"] for request in world.requests()] == ["high", "xhigh", "xhigh"]
    assert "has the efforts low, medium, xhigh" in done.stderr


def test_an_effort_that_is_refused_with_no_list_is_one_attempt(world, no_waiting):
    world.main = lambda request: Reply(status=500, error="Jinja Exception: Unexpected reasoning effort high")
    assert "Choose another level" in world.query(effort="high")[-1]["result"]
    assert len(world.requests()) == 1
