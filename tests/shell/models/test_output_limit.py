"""How long a reply may be, and what comes of one that is cut off."""

import pytest

from support.provider import Reply
from support.world import calls, read

GPT_OSS = "groq/openai/gpt-oss-120b"


@pytest.mark.parametrize("cut", [Reply(reasoning="First I", finish="length"), Reply("It is", finish="length")])
def test_a_reply_cut_at_the_output_limit_is_no_answer(world, cut):
    world.script(cut)
    done = world.run("-p", "go")
    assert done.returncode == 1
    assert done.stdout == ""
    assert done.stderr.count("output limit") == 1


def test_a_cut_reply_ends_the_turn_as_max_tokens_on_every_wire(wired):
    wired.script(Reply(reasoning="First I", finish="length"))
    assert wired.query()[-1]["subtype"] == "error_during_execution"
    assert wired.events("turn_ended")[-1]["outcome"] == "max_tokens"


def test_a_reply_cut_by_a_content_filter_is_no_answer(world):
    world.script(Reply("It is", finish="content_filter"))
    assert world.query()[-1]["result"] == "The provider's content filter cut the reply off."


def limits_sent(world):
    return [request.body.get("max_tokens") for request in world.provider.requests]


def too_large_for_groq(tokens):
    said = f"Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested {tokens}, please reduce"
    error = {"message": f"{said} your message size and try again.", "type": "tokens", "code": "rate_limit_exceeded"}
    return Reply(status=413, error={"error": error}, headers={"Retry-After": "1"})


@pytest.mark.parametrize(("name", "limit"), [(GPT_OSS, 65_536), ("mistral/zai-glm-5-3", 131_072), ("groq/new", None)])
def test_the_catalogues_limit_is_asked_for(by_name, name, limit):
    by_name.query(model=name)
    assert limits_sent(by_name) == [limit]


def test_the_limit_leaves_room_for_the_prompt(by_name):
    by_name.query("word " * 70_000, model=GPT_OSS)
    (request,) = by_name.provider.requests
    assert 20_000 < request.body["max_tokens"] < 131_072 - request.size // 4


@pytest.mark.parametrize(
    "refusal",
    [
        too_large_for_groq(65_536 + 3_000),
        Reply(status=400, error="`max_tokens` must be less than or equal to `32768`"),
        Reply(status=402, error="This request requires more credits, or fewer max_tokens."),
    ],
)
def test_a_limit_that_is_refused_is_left_out_from_then_on(by_name, refusal):
    by_name.script(refusal, calls(read("a")))
    assert by_name.query(model=GPT_OSS)[-1]["result"] == "All done."
    assert limits_sent(by_name) == [65_536, None, None]


def test_a_prompt_that_fits_only_without_the_limit_is_sent_without(by_name):
    by_name.script(Reply(status=400, error="The maximum context length is 131072 tokens."), calls(read("a")))
    assert by_name.query(model=GPT_OSS)[-1]["result"] == "All done."
    assert limits_sent(by_name) == [65_536, None, 65_536]


def test_a_prompt_larger_than_the_minutes_allowance_is_no_full_context(by_name):
    by_name.file("a", "text\n" * 1500)
    by_name.script(calls(read("a")), too_large_for_groq(65_536 + 9_000))
    result = by_name.query(model=GPT_OSS)[-1]
    assert "larger than the tokens per minute that groq allows" in result["result"]
    assert by_name.events("compacted") == []
