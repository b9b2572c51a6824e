"""A scripted reply in the streaming formats of Anthropic, Gemini and OpenAI's Responses."""

import json

SIGNATURE = "c2lnbmVkLXRob3VnaHQ="


def _pieces(text, reply):
    return [text[at : at + reply.chunk_size] for at in range(0, len(text), reply.chunk_size)]


def _named(events):
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]


def responses(request, reply, calls, uid):
    items = []  # each as it begins, its deltas, and what it has at its end
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        deltas = [("reasoning_summary_text.delta", {"summary_index": 0, "delta": reply.reasoning})]
        begun = {"type": "reasoning", "id": f"rs_{uid}", "summary": []}
        items.append((begun, deltas, {"summary": summary, "encrypted_content": SIGNATURE}))
    if reply.text:
        part = {"type": "output_text", "text": "", "annotations": []}
        deltas = [("content_part.added", {"content_index": 0, "part": part})]
        for piece in _pieces(reply.text, reply):
            deltas.append(("output_text.delta", {"content_index": 0, "delta": piece, "logprobs": []}))
        begun = {"type": "message", "id": f"msg_{uid}", "role": "assistant", "status": "completed", "content": []}
        items.append((begun, deltas, {"content": [{**part, "text": reply.text}]}))
    for call_id, name, arguments in calls:
        begun = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": ""}
        deltas = [("function_call_arguments.delta", {"delta": piece}) for piece in _pieces(arguments, reply)]
        items.append((begun, deltas, {"arguments": arguments}))
    head = {"id": f"resp_{uid}", "object": "response", "model": request.model, "output": []}
    events = [("created", {"response": head})]
    for index, (begun, deltas, ended) in enumerate(items):
        events.append(("output_item.added", {"output_index": index, "item": begun}))
        events += [(kind, {"output_index": index, "item_id": begun["id"], **data}) for kind, data in deltas]
        events.append(("output_item.done", {"output_index": index, "item": begun | ended}))
    sent = 100 + reply.cached
    usage = {"input_tokens": sent, "output_tokens": 7, "total_tokens": sent + 7}
    usage["input_tokens_details"] = {"cached_tokens": reply.cached}
    whole = head | {"status": "completed", "output": [begun | ended for begun, _, ended in items], "usage": usage}
    if reply.finish == "length":
        whole |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    events.append((whole["status"], {"response": whole}))
    return whole, _named({"type": f"response.{k}", "sequence_number": n, **data} for n, (k, data) in enumerate(events))


def anthropic(request, reply, calls, uid):
    blocks = []
    if reply.reasoning:
        halves = (reply.reasoning[:3], reply.reasoning[3:])
        deltas = [{"type": "thinking_delta", "thinking": half} for half in halves]
        blocks.append(
            ({"type": "thinking", "thinking": ""}, [*deltas, {"type": "signature_delta", "signature": SIGNATURE}])
        )
    if reply.text:
        blocks.append(
            (
                {"type": "text", "text": ""},
                [{"type": "text_delta", "text": piece} for piece in _pieces(reply.text, reply)],
            )
        )
    for call_id, name, arguments in calls:
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in ("", arguments[:5], arguments[5:])]
        blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))
    usage = {"input_tokens": 100, "cache_read_input_tokens": reply.cached, "output_tokens": 1}
    message = {"id": f"msg_{uid}", "type": "message", "role": "assistant", "model": request.model, "content": []}
    events = [{"type": "message_start", "message": {**message, "usage": usage}}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    reason = "max_tokens" if reply.finish == "length" else "tool_use" if calls else "end_turn"
    ending = {"stop_reason": reason, "stop_sequence": None}
    events += [{"type": "message_delta", "delta": ending, "usage": {"output_tokens": 7}}, {"type": "message_stop"}]
    return {}, _named(events)


def gemini(request, reply, calls, uid):
    functions = [{"functionCall": {"name": name, "args": json.loads(arguments)}} for _, name, arguments in calls]
    if functions and reply.reasoning:
        functions[0]["thoughtSignature"] = SIGNATURE
    texts = ({"text": reply.reasoning, "thought": True}, {"text": reply.text})
    parts = [*([part] for part in texts if part["text"]), functions or [{"text": ""}]]
    chunks = [{"candidates": [{"content": {"role": "model", "parts": each}, "index": 0}]} for each in parts]
    chunks[-1]["candidates"][0]["finishReason"] = reply.finish or "STOP"
    sent = 100 + reply.cached
    usage = {"promptTokenCount": sent, "candidatesTokenCount": 7, "totalTokenCount": sent + 7}
    chunks[-1]["usageMetadata"] = {**usage, "cachedContentTokenCount": reply.cached}
    return {}, [f"data: {json.dumps({**chunk, 'responseId': uid})}\r\n\r\n" for chunk in chunks]
