"""A scripted reply in each provider's format: Chat Completions, OpenAI's Responses, Anthropic's and Gemini's.

Each format is a function of the request, the reply, the reply's calls, and a string that makes its ids unique.
"""

import json
import time
from typing import NamedTuple

SIGNATURE = "c2lnbmVkLXRob3VnaHQ="
CHARACTERS_PER_TOKEN = 4
# Only Chat Completions counts tokens. The other formats always report these.
INPUT_TOKENS = 100
OUTPUT_TOKENS = 7


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


class Rendered(NamedTuple):
    whole: dict  # the body for a request that does not stream; empty where only streaming is scripted
    events: list[str]


def _pieces(text, reply):
    return [text[at : at + reply.chunk_size] for at in range(0, len(text), reply.chunk_size)]


def _named_event(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def _chat_usage(request, reply, calls):
    written = reply.text + reply.reasoning + "".join(call.arguments for call in calls)
    prompt_tokens = request.size // CHARACTERS_PER_TOKEN
    completion_tokens = len(written) // CHARACTERS_PER_TOKEN + 1
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": completion_tokens,
        "total_tokens": prompt_tokens + completion_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached},
    }


def _chat_call(call):
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _chat_message(reply, calls):
    message = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if calls:
        message["content"] = reply.text or None
        message["tool_calls"] = [_chat_call(call) for call in calls]
    return message


def _chat_deltas(reply, calls):
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece} for piece in _pieces(reply.reasoning, reply)]
    deltas += [{"content": piece} for piece in _pieces(reply.text, reply)]
    for index, call in enumerate(calls):
        opening = _chat_call(call._replace(arguments=""))
        deltas.append({"tool_calls": [{"index": index, **opening}]})
        for piece in _pieces(call.arguments, reply):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    return deltas


def chat(request, reply, calls, uid):
    head = {"id": f"chatcmpl-{uid}", "created": int(time.time()), "model": request.model}
    usage = _chat_usage(request, reply, calls)
    usual_finish = "tool_calls" if calls else "stop"
    ending = {"index": 0, "finish_reason": reply.finish or usual_finish}

    chunks = []
    for delta in reply.deltas or _chat_deltas(reply, calls):
        if "error" in delta:
            chunks.append(delta)
        else:
            chunks.append({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
    chunks.append({"choices": [{**ending, "delta": {}}]})
    chunks.append({"choices": [], "usage": usage})
    chunk_head = {**head, "object": "chat.completion.chunk"}
    events = [f"data: {json.dumps(chunk_head | chunk)}\n\n" for chunk in chunks]

    choice = {**ending, "message": _chat_message(reply, calls)}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return Rendered(whole, [*events, "data: [DONE]\n\n"])


class _Item(NamedTuple):
    """One of the output items of a response."""

    begun: dict
    deltas: list[dict]
    gained: dict  # the fields that it has by its end

    @property
    def ended(self):
        return self.begun | self.gained


def _reasoning_item(reply, uid):
    return _Item(
        begun={"type": "reasoning", "id": f"rs_{uid}", "summary": []},
        deltas=[{"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": reply.reasoning}],
        gained={"summary": [{"type": "summary_text", "text": reply.reasoning}], "encrypted_content": SIGNATURE},
    )


def _text_item(reply, uid):
    part = {"type": "output_text", "text": "", "annotations": []}
    deltas = [{"type": "response.content_part.added", "content_index": 0, "part": part}]
    for piece in _pieces(reply.text, reply):
        deltas.append({"type": "response.output_text.delta", "content_index": 0, "delta": piece, "logprobs": []})
    return _Item(
        begun={"type": "message", "id": f"msg_{uid}", "role": "assistant", "status": "completed", "content": []},
        deltas=deltas,
        gained={"content": [{**part, "text": reply.text}]},
    )


def _call_item(call, reply):
    pieces = _pieces(call.arguments, reply)
    return _Item(
        begun={"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, "name": call.name, "arguments": ""},
        deltas=[{"type": "response.function_call_arguments.delta", "delta": piece} for piece in pieces],
        gained={"arguments": call.arguments},
    )


def responses(request, reply, calls, uid):
    items = []
    if reply.reasoning:
        items.append(_reasoning_item(reply, uid))
    if reply.text:
        items.append(_text_item(reply, uid))
    items += [_call_item(call, reply) for call in calls]

    input_tokens = INPUT_TOKENS + reply.cached
    usage = {
        "input_tokens": input_tokens,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": input_tokens + OUTPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": reply.cached},
    }
    head = {"id": f"resp_{uid}", "object": "response", "model": request.model, "output": []}
    whole = head | {"status": "completed", "output": [item.ended for item in items], "usage": usage}
    if reply.finish == "length":
        whole |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}

    events = [{"type": "response.created", "response": head}]
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": item.begun})
        events += [{**delta, "output_index": index, "item_id": item.begun["id"]} for delta in item.deltas]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item.ended})
    events.append({"type": f"response.{whole['status']}", "response": whole})
    numbered = [{**event, "sequence_number": number} for number, event in enumerate(events)]
    return Rendered(whole, [_named_event(event) for event in numbered])


class _Block(NamedTuple):
    """One of the content blocks of Anthropic's message."""

    begun: dict
    deltas: list[dict]


def _anthropic_blocks(reply, calls):
    if reply.reasoning:
        pieces = (reply.reasoning[:3], reply.reasoning[3:])
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces]
        deltas.append({"type": "signature_delta", "signature": SIGNATURE})
        yield _Block({"type": "thinking", "thinking": ""}, deltas)
    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(reply.text, reply)]
        yield _Block({"type": "text", "text": ""}, deltas)
    for call in calls:
        pieces = ("", call.arguments[:5], call.arguments[5:])
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        yield _Block({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}, deltas)


def _stop_reason(reply, calls):
    if reply.finish == "length":
        return "max_tokens"
    return "tool_use" if calls else "end_turn"


def anthropic(request, reply, calls, uid):
    usage = {"input_tokens": INPUT_TOKENS, "cache_read_input_tokens": reply.cached, "output_tokens": 1}
    message = {"id": f"msg_{uid}", "type": "message", "role": "assistant", "model": request.model, "content": []}
    events = [{"type": "message_start", "message": {**message, "usage": usage}}]
    for index, block in enumerate(_anthropic_blocks(reply, calls)):
        events.append({"type": "content_block_start", "index": index, "content_block": block.begun})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in block.deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": _stop_reason(reply, calls), "stop_sequence": None}
    events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}})
    events.append({"type": "message_stop"})
    return Rendered(whole={}, events=[_named_event(event) for event in events])


def _gemini_chunk(*parts):
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "index": 0}]}


def gemini(request, reply, calls, uid):
    chunks = []
    if reply.reasoning:
        chunks.append(_gemini_chunk({"text": reply.reasoning, "thought": True}))
    if reply.text:
        chunks.append(_gemini_chunk({"text": reply.text}))

    functions = [{"functionCall": {"name": call.name, "args": json.loads(call.arguments)}} for call in calls]
    if functions and reply.reasoning:
        functions[0]["thoughtSignature"] = SIGNATURE
    last_parts = functions or [{"text": ""}]
    last = _gemini_chunk(*last_parts)
    last["candidates"][0]["finishReason"] = reply.finish or "STOP"
    input_tokens = INPUT_TOKENS + reply.cached
    last["usageMetadata"] = {
        "promptTokenCount": input_tokens,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": input_tokens + OUTPUT_TOKENS,
        "cachedContentTokenCount": reply.cached,
    }
    chunks.append(last)
    events = [f"data: {json.dumps({**chunk, 'responseId': uid})}\r\n\r\n" for chunk in chunks]
    return Rendered(whole={}, events=events)
