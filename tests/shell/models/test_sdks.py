"""The providers' own packages check what our wires send, and read the same streams."""

import json
from collections.abc import Iterator

import anthropic
import openai
import pytest
from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from support.provider import Reply
from support.world import calls, read

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
MODELS = {
    "anthropic/claude-sonnet-5-5": MessageCreateParamsStreaming,
    "anthropic/claude-haiku-4-5": MessageCreateParamsStreaming,
    "openai/gpt-5.6": ResponseCreateParamsStreaming,
    "openai/gpt-5-mini": CompletionCreateParamsStreaming,
}


def whole(value):
    """pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        return {key: whole(item) for key, item in value.items()}
    return [whole(item) for item in value] if isinstance(value, list | Iterator) else value


@pytest.mark.parametrize("model", MODELS)
def test_every_body_is_valid_whichever_model_spoke_before(by_name, model):
    by_name.file("a.png", PNG)
    by_name.file("b", "text\n" * 2000)
    session = None
    turn = iter(())
    batch = calls(read("a.png"), read("b"), read("no"), ("x y", "{"), text="Hm.", reasoning="So.")
    by_name.main = by_name.fast = lambda request: next(turn) if request.body.get("tools") else Reply("Read b")
    for name, effort in [*((each, "high") for each in MODELS), (model, "off"), (model, "max"), (model, None)]:
        turn = iter([batch, Reply("Done.")])
        result = by_name.query("see @a.png", model=name, fast_model=name, effort=effort, resume=session)[-1]
        session = result["session_id"]
        assert not result["is_error"]
    adapter = TypeAdapter(MODELS[model])
    bodies = [request.body for request in by_name.requests(model.partition("/")[2])]
    assert len(bodies) >= 8
    for body in bodies:
        body.pop("temperature", None)  # older Claude models take it, though the SDK no longer names it
        for message in body.get("messages", ()):
            message.pop("reasoning_content", None)  # the scripted server's own field, sent back to it
        assert whole(adapter.validate_python(body)) == body  # equal, so no field is unknown to it


def by_anthropic(url):
    with anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key="k").messages.stream(
        model="m", max_tokens=9, messages=[]
    ) as stream:
        message = stream.get_final_message()
    made = [(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
    usage = message.usage
    text = "".join(block.text for block in message.content if block.type == "text")
    return text, made, usage.input_tokens + usage.cache_read_input_tokens, usage.output_tokens


def by_responses(url):
    with openai.OpenAI(base_url=url, api_key="k").responses.stream(model="m", input="x") as stream:
        response = stream.get_final_response()
    made = [(i.call_id, i.name, json.loads(i.arguments)) for i in response.output if i.type == "function_call"]
    return response.output_text, made, response.usage.input_tokens, response.usage.output_tokens


def by_chat(url):
    with openai.OpenAI(base_url=url, api_key="k").chat.completions.stream(model="m", messages=[]) as stream:
        completion = stream.get_final_completion()
    message = completion.choices[0].message
    made = [(call.id, call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls]
    return message.content, made, None, completion.usage.completion_tokens  # its count of input follows the request


@pytest.mark.parametrize("size", [1, 7])
def test_a_stream_gives_the_same_text_calls_and_usage(wired, size):
    both = [read('é "q"\n😀'), ("list_directory", {"path": "."})]
    reply = Reply("Two ✓\n\nlines", "Thinking", both, ids=["one", "two"], chunk_size=size, cached=30)
    wired.script(reply, "Done.", reply)
    wired.query()
    decode = {"completions": by_chat, "messages": by_anthropic, "responses": by_responses}
    text, made, sent, written = decode[wired.requests()[0].path.rpartition("/")[2]](wired.provider.url)
    parts = wired.events("assistant")[0]["parts"]
    usage = wired.events("request")[0]["usage"]
    assert [part["text"] for part in parts if part["type"] == "text"] == [text]
    assert [(p["id"], p["name"], json.loads(p["arguments"])) for p in parts if p["type"] == "call"] == made
    if sent is not None:
        assert usage["input"] == sent
    assert usage["output"] == written
