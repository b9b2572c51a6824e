"""What each provider wants, says and charges."""

import asyncio
import itertools
import json
import os
import re
import time
from unittest import mock

import pytest

from shortlog import UserError, query
from shortlog.models import catalogue as catalogue_file
from shortlog_core.events import Usage
from shortlog_core.models import catalogue, effort
from shortlog_core.models.choices import OFFERS
from shortlog_core.models.providers import find_model
from support.provider import Reply
from support.wires import SIGNATURE
from support.world import KEY, calls, read, until, write

CLAUDE = "anthropic/claude-sonnet-5-5"
GPT = "openai/gpt-5.6"


def model(name, **environment):
    return catalogue.described(find_model(name, (), environment), catalogue_file.entry)


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def bodies(world):
    return [request.body for request in world.provider.requests]


def test_the_catalogue_can_be_read_in_pieces():
    entries = catalogue_file.everything()
    assert all(catalogue_file.entry(name) == entries[name] for name in [*entries][::60])
    assert model("anthropic/claude-sonnet-latest").entry == entries["claude-sonnet-5-5"]
    assert model("gemini/claude-sonnet-5-5").entry is None


def picks():
    return [f"{offer.prefix}/{name}" for offer in OFFERS for name in (*offer.main, *offer.fast)]


def test_the_catalogue_has_every_model_that_auth_puts_first():
    assert [name for name in picks() if not model(name).window and not name.startswith("openrouter/")] == []


def test_no_model_that_auth_puts_first_is_past_its_date():
    """It reads the clock on purpose. When it fails, replace the name in OFFERS."""
    today = time.strftime("%Y-%m-%d")
    assert [name for name in picks() if (model(name).fact("deprecation_date") or "never") <= today] == []


@pytest.mark.parametrize(
    ("name", "variables", "url", "wire"),
    [
        ("openai/gpt-4o", {}, "https://api.openai.com/v1", "responses"),
        ("openai/gpt-4o", {"OPENAI_API_BASE": "http://h/v1/"}, "http://h/v1", "chat"),
        ("openai/gpt-5.3-codex", {"OPENAI_BASE_URL": "http://h/v1"}, "http://h/v1", "responses"),
        (GPT, {"OPENAI_BASE_URL": "http://h/v1"}, "http://h/v1", "responses"),
        (CLAUDE, {"ANTHROPIC_API_BASE": "http://h/v1/messages"}, "http://h", "messages"),
        ("ollama/qwen3", {"OLLAMA_API_BASE": "http://h:1"}, "http://h:1/v1", "chat"),
        ("openrouter/a/b", {}, "https://openrouter.ai/api/v1", "chat"),
        (f"litellm/{CLAUDE}", {}, "", "chat"),
        ("bedrock/x", {}, "", "chat"),
    ],
)
def test_where_a_name_leads(name, variables, url, wire):
    assert model(name, **variables).base_url == url
    assert model(name, **variables).wire == wire


@pytest.mark.parametrize(
    ("name", "level", "expected"),
    [
        (CLAUDE, "off", {"thinking": {"type": "between_tools"}}),
        (CLAUDE, "max", {"output_config": {"effort": "max"}}),
        ("anthropic/claude-opus-5-5", "off", {"output_config": {"effort": "low"}}),
        ("anthropic/claude-haiku-5-5", "off", {"thinking": {"type": "disabled"}}),
        ("anthropic/claude-haiku-4-5", "low", {"thinking": {"type": "enabled", "budget_tokens": 2048}}),
        (GPT, "max", {"reasoning": {"effort": "xhigh", "summary": "auto"}}),
        (GPT, "off", {"reasoning": {"effort": "none"}}),
        ("openai/gpt-5-mini", "off", {"reasoning": {"effort": "minimal"}}),
        ("openai/gpt-4o", "high", {}),
        ("dashscope/qwen3", "off", {"enable_thinking": False}),
        ("deepseek/x", "off", {"thinking": {"type": "disabled"}}),
        ("openrouter/a/b", "off", {"reasoning": {"effort": "none"}}),
        ("gemini/gemini-2.5-flash", "off", {"reasoning_effort": "none"}),
    ],
)
def test_effort_in_each_providers_words(name, level, expected):
    options = effort.options(model(name), level)
    assert options.items() >= expected.items()
    assert bool(options) == bool(expected)


def test_cost_counts_cache_writes_and_long_prompts():
    entry = {"input_cost_per_token": 1, "output_cost_per_token": 10, "cache_read_input_token_cost": 0.5}
    entry |= {"cache_creation_input_token_cost": 2, "input_cost_per_token_above_1k_tokens": 3}
    priced = model("openai/x")._replace(entry=entry)
    assert catalogue.priced(priced, Usage(100, 1, cached=20, cache_written=30)).cost == 50 + 10 + 60 + 10
    assert catalogue.priced(priced, Usage(2000, 1)).cost == 6010
    tiers = [{"range": [0, 10], "input_cost_per_token": 1}, {"range": [10, 99], "input_cost_per_token": 2}]
    assert catalogue.priced(priced._replace(entry={"tiered_pricing": tiers}), Usage(20)).cost == 40


@pytest.mark.parametrize("name", [CLAUDE, GPT, "openrouter/a/b"])
def test_litellm_is_not_imported(by_name, name):
    by_name.script(calls(read("a"), read("b")))
    by_name.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = by_name.run("-p", "go", "-m", name, "--fast-model", "anthropic/claude-haiku-5-5")
    imported = done.stderr.split()
    assert done.stdout == "All done.\n"
    assert "h11" in imported
    assert "litellm" not in imported


def test_a_second_query_through_litellm_and_its_settings(by_name):
    by_name.set(model={"name": f"litellm/{CLAUDE}", "generationConfig": {"extra_body": {"top_k": 3}}})

    async def result(name):
        messages = [message async for message in query("go", cwd=by_name.project, model=name, effort="high")]
        return messages[-1]["result"]

    async def in_one_loop():
        return [await result(name) for name in ("litellm/openai/main", None) * 2]

    with mock.patch.dict(os.environ, by_name.env, clear=True):
        assert asyncio.run(in_one_loop()) == ["All done."] * 4
    assert bodies(by_name)[0]["top_k"] == 3
    assert bodies(by_name)[1]["max_tokens"] == 128_000
    assert bodies(by_name)[1]["output_config"] == {"effort": "high"}


def test_the_prefix_survives_a_resume_another_branch_and_a_change_of_mode(wired):
    wired.git("init", "-b", "first")
    wired.file("a")
    wired.script(calls(read("a"), reasoning="Hm."), "Read.")
    session = wired.query()[-1]["session_id"]
    wired.git("switch", "-c", "second")
    wired.file("AGENTS.md", "Be terse.")
    wired.query(resume=session, approval_mode="plan")
    wired.query(resume=session)
    for before, after in itertools.pairwise(wired.requests()):
        assert all(before.body.get(key) == after.body.get(key) for key in ("system", "instructions", "tools"))
        earlier, later = (re.sub(r', "cache_control": {.*?}', "", json.dumps(r.messages)) for r in (before, after))
        assert later.startswith(earlier.rstrip("]}"))
    news = json.dumps(wired.requests()[-1].messages[-6:])
    assert all(each in news for each in ("second", "Be terse.", "Plan mode is on", "Plan mode is off"))


def test_claude_gets_its_blocks_back_in_order_and_its_updates_are_the_intent(by_name):
    by_name.file("a")
    by_name.file("b")
    by_name.labels()
    blocks = [
        {"type": "redacted_thinking", "data": "hidden"},
        {"type": "text", "text": "First."},
        {"type": "tool_use", "id": "one", "name": "read_file", "input": {"file_path": "a"}},
        {"type": "thinking", "thinking": "Checking the second file.", "signature": SIGNATURE},
        {"type": "tool_use", "id": "two", "name": "read_file", "input": {"file_path": "b"}},
    ]
    starts = ({"type": "content_block_start", "index": at, "content_block": b} for at, b in enumerate(blocks))
    by_name.script(Reply(raw=stream(*starts, {"type": "message_delta", "delta": {"stop_reason": "tool_use"}})))
    with by_name.repl("-m", CLAUDE, "go") as screen:
        assert "First.\n\nChecking the second file.\n" in screen.idle("Looked around")
    first, second = by_name.requests("claude-sonnet-5-5")
    assert second.messages[1]["content"] == blocks
    assert first.body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "binding-controls" in first.headers["anthropic-beta"]
    assert first.headers["x-api-key"] == KEY
    assert "Goal: Checking the second file." in str(by_name.requests("quick")[0].messages)


def test_thinking_that_claude_refuses_is_dropped_once(by_name):
    refusal = Reply(status=400, error="Invalid `signature` in `thinking` block. It is bound to another conversation.")
    by_name.script(calls(read("a"), reasoning="Hm."), refusal, "Done.", refusal, refusal)
    result = by_name.query(model=CLAUDE)[-1]
    assert result["result"] == "Done."
    assert [SIGNATURE in str(body) for body in bodies(by_name)] == [False, True, False]
    assert by_name.query(model=CLAUDE, resume=result["session_id"])[-1]["is_error"]
    assert len(bodies(by_name)) == 5


def test_any_byte_is_activity(by_name):
    by_name.set(model={"name": "openai/main", "generationConfig": {"timeout": 600}})
    answer = stream({"choices": [{"delta": {"content": "Late."}, "finish_reason": "stop"}]})
    by_name.script(Reply(raw=": ping\n\n" * 12 + answer, chunk_delay=0.1))
    assert by_name.query()[-1]["result"] == "Late."


def test_gpt_gets_its_reasoning_back_and_does_without_a_summary(by_name):
    unverified = Reply(status=400, error="Your organization must be verified to generate reasoning summaries.")
    by_name.script(unverified, calls(read("a"), reasoning="Hm."))
    assert by_name.query(model=GPT)[-1]["result"] == "All done."
    first, _, last = bodies(by_name)
    assert first["reasoning"] == {"summary": "auto"}
    assert "reasoning" not in last
    assert last["store"] is False
    assert {tool["strict"] for tool in last["tools"]} == {False}
    assert last["input"][1]["encrypted_content"] == SIGNATURE
    assert last["input"][2]["id"].startswith("fc_")


@pytest.mark.parametrize(
    ("name", "status", "error", "said"),
    [
        (GPT, 429, {"code": "insufficient_quota", "message": "Over quota."}, "Over quota. The account has no quota"),
        ("litellm/openai/m", 429, {"code": "insufficient_quota", "message": "Over"}, "Over. The account has no quota"),
        (GPT, 400, {"code": "model_not_found", "message": "No such."}, "No such. Check the model's name"),
        (CLAUDE, 401, {"message": "invalid x-api-key"}, "invalid x-api-key. Check ANTHROPIC_API_KEY"),
        (CLAUDE, 400, {"message": "No such effort"}, "No such effort. Choose another level"),
        ("gemini/gemini-3.8-flash", 404, {"message": "It's é"}, "404: It's é. Check"),
        ("openrouter/a/b", 400, {"message": "Error", "metadata": {"raw": '{"error":{"message":"Why"}}'}}, "400: Why."),
    ],
)
def test_a_lasting_error_is_one_attempt_and_one_line(by_name, name, status, error, said):
    by_name.script(Reply(status=status, error={"error": error}))
    assert said in by_name.query(model=name)[-1]["result"]
    assert len(bodies(by_name)) == 1


def test_deepseek_and_mistral_take_another_models_history(by_name):
    by_name.script(calls(read("a")))
    session = by_name.query(model=CLAUDE, max_session_turns=1)[-1]["session_id"]
    by_name.query(model="mistral/m", resume=session)
    _, _, made, result, bridge, _ = bodies(by_name)[-1]["messages"]
    assert result["tool_call_id"] == made["tool_calls"][0]["id"]
    assert len(result["tool_call_id"]) == 9
    assert bridge["role"] == "assistant"
    by_name.query(model="deepseek/m", resume=session)
    assert bodies(by_name)[-1]["messages"][2]["reasoning_content"] == ""


def test_a_prompt_that_ollama_cuts_is_noticed(by_name):
    usage = {"prompt_tokens": 4096, "completion_tokens": 1}
    by_name.script(
        Reply(raw=stream({"choices": [{"delta": {"content": "?"}, "finish_reason": "stop"}], "usage": usage}))
    )
    assert "OLLAMA_CONTEXT_LENGTH" in by_name.run("-p", "word " * 20_000, "-m", "ollama/qwen3").stderr
    assert by_name.provider.requests[0].path == "/v1/chat/completions"


def test_gemini_says_how_long_to_wait_and_may_botch_a_call(by_name):
    error = {"code": 429, "message": "Slow down", "details": [{"@type": "RetryInfo", "retryDelay": "0.2s"}]}
    by_name.script(Reply(status=429, error={"error": error}), Reply(finish="MALFORMED_FUNCTION_CALL"))
    assert by_name.query(model="gemini/gemini-3.8-flash")[-1]["result"] == "All done."
    assert by_name.events("retry")[0]["delay"] == 0.2
    assert len(bodies(by_name)) == 3


def test_groq_reports_a_bad_call_and_its_usage_in_its_own_way(by_name):
    error = {"error": {"message": "No name given", "code": "tool_use_failed"}}
    answer = {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}
    answer["x_groq"] = {"usage": {"prompt_tokens": 21, "completion_tokens": 9}}
    by_name.script(Reply(status=400, error=error), Reply(raw=stream(error)), Reply(raw=stream(answer)))
    result = by_name.query(model="groq/m")[-1]
    assert result["result"] == "Hi"
    assert result["usage"]["input_tokens"] == 21
    assert "No name given" in bodies(by_name)[-1]["messages"][-1]["content"]


def test_copilots_login_is_refused(by_name):
    with pytest.raises(UserError, match="needs a login"):
        by_name.query(model="github_copilot/gpt-4o")


def test_a_fast_model_that_thinks_gets_room_and_a_cut_label_is_rejected(wired):
    answers = iter([Reply("Read the", reasoning="Hm", finish="length"), Reply("Read both")])
    wired.labels(lambda request: next(answers))
    wired.file("a")
    batch = calls(read("a"), read("a"))
    replies = iter([batch, batch, Reply("Done.")])

    def once_each_batch_is_labelled(request):
        batches = len(wired.requests()) - 1
        until(lambda: not batches or len(wired.events("label")) == batches)
        return next(replies)

    wired.main = once_each_batch_is_labelled
    assert [m["summary"] for m in wired.query() if m["type"] == "tool_use_summary"] == ["Read both"]
    assert [r.body.get("max_tokens") or r.body["max_output_tokens"] for r in wired.requests("quick")] == [60, 1560]


@pytest.mark.parametrize("fault", [{"cut": True}, {"unfinished": True}, {"finish": "length"}])
def test_no_call_of_a_partial_reply_runs(wired, no_waiting, fault):
    wired.script(calls(*[write("x", "")] * 5, **fault))
    assert wired.query(approval_mode="yolo")[-1]["result"] == "All done."
    assert not (wired.project / "x").exists()


def test_endpoints_choose_their_wire_and_flags_make_one(world):
    entry = {"baseUrl": world.provider.url, "envKey": "MY_KEY"}
    providers = {"openai": [{"id": "a", "wireApi": "responses", **entry}], "anthropic": [{"id": "b", **entry}]}
    world.set(modelProviders=providers)
    world.query(model="a")
    world.query(model="b")
    world.run("-p", "go", "-m", "c/d", "--base-url", world.provider.url, "--env-key", "MY_KEY")
    assert [r.path for r in world.provider.requests] == ["/v1/responses", "/v1/messages", "/v1/chat/completions"]
    assert all(KEY in str(request.headers) for request in world.provider.requests)


def test_a_budget_stops_before_the_next_request(by_name):
    by_name.script(calls(read("a")))
    result = by_name.query(model=CLAUDE, max_budget_usd=0.0001)[-1]
    assert result["subtype"] == "error_max_budget_usd"
    assert result["total_cost_usd"] == pytest.approx(0.00027)
    assert "not known" in by_name.query(max_budget_usd=5)[-1]["result"]
    assert len(bodies(by_name)) == 1
