"""A scripted reply in Anthropic's and Gemini's own streaming formats."""

import json

SIGNATURE = "c2lnbmVkLXRob3VnaHQ="


def anthropic(request, reply, calls, uid):
    blocks = []
    if reply.reasoning:
        halves = (reply.reasoning[:3], reply.reasoning[3:])
        deltas = [{"type": "thinking_delta", "thinking": half} for half in halves]
        blocks.append(
            ({"type": "thinking", "thinking": ""}, [*deltas, {"type": "signature_delta", "signature": SIGNATURE}])
        )
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": reply.text}]))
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
    ending = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    events += [{"type": "message_delta", "delta": ending, "usage": {"output_tokens": 7}}, {"type": "message_stop"}]
    return {}, [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]


def gemini(request, reply, calls, uid):
    functions = [{"functionCall": {"name": name, "args": json.loads(arguments)}} for _, name, arguments in calls]
    if functions and reply.reasoning:
        functions[0]["thoughtSignature"] = SIGNATURE
    parts = [[{"text": reply.reasoning, "thought": True}]] * bool(reply.reasoning)
    parts += [[{"text": reply.text}]] * bool(reply.text) + [functions or [{"text": ""}]]
    chunks = [{"candidates": [{"content": {"role": "model", "parts": each}, "index": 0}]} for each in parts]
    chunks[-1]["candidates"][0]["finishReason"] = "STOP"
    sent = 100 + reply.cached
    usage = {"promptTokenCount": sent, "candidatesTokenCount": 7, "totalTokenCount": sent + 7}
    chunks[-1]["usageMetadata"] = {**usage, "cachedContentTokenCount": reply.cached}
    return {}, [f"data: {json.dumps({**chunk, 'responseId': uid})}\r\n\r\n" for chunk in chunks]
