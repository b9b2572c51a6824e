"""The program that the agent runs as a hook. Whatever goes wrong, it exits with 0 and blocks nothing.

It runs for most calls, so it imports the rest only when there is something to do.
"""

import gc
import json
import os
import sys
from typing import NoReturn

from shortlog_core.formats.peer_hooks import HookCall


def main(agent: str, data: str) -> NoReturn:
    """`data` is shortlog's data folder, which the agent's environment might not lead to."""
    gc.disable()
    try:
        answer = _answer(agent, data)
    except Exception as error:
        answer = {"systemMessage": f"shortlog could not capture this: {type(error).__name__}: {str(error)[:300]!a}"}
    if answer:
        print(json.dumps(answer), flush=True)
    os._exit(0)  # Python's shutdown would take longer than most of these runs


def _answer(agent: str, data: str) -> dict[str, object]:
    call = HookCall(json.loads(sys.stdin.buffer.read()))
    if call.needs_nothing:
        return {}
    from shortlog.attached.handling import handle

    return handle(call, agent, data)
