"""Codex's `exec` tool, which runs a script of JavaScript that makes further tool calls.

Codex records each of those calls when it ends. A command that is still running, or a poll of one, shows only in the
script's source and output.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from shortlog_core import events as ev
from shortlog_core.formats.peers.codex_calls import CodexCall
from shortlog_core.formats.peers.content import text_of
from shortlog_core.formats.peers.jobs import PeerJobs
from shortlog_core.formats.peers.reader import Reader
from shortlog_core.formats.peers.timeline import PeerReply

_COMMAND = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")""")
_POLLED_PROCESS = re.compile(r"""\bsession_id"?\s*:\s*(\d+)""")


class ScriptCall:
    """The calls that a script makes replace its `exec` call, which reports "completed" even if they failed."""

    def __init__(self, reader: Reader, jobs: PeerJobs, reply: PeerReply, their_id: str) -> None:
        self.their_id = their_id  # Codex's id for the `exec` call
        self._reader = reader
        self._jobs = jobs
        self._reply = reply
        self._unfinished: list[str] = []  # the commands in its source that Codex has not reported as ended
        self._polled: list[str] = []  # the ids of the processes that it asks about

    def begin(self, source: str) -> None:
        self._unfinished = _commands_in(source)
        for process in _POLLED_PROCESS.findall(source):
            if process in self._jobs and process not in self._polled:
                self._polled.append(process)
                self._add_poll(process)

    def _add_poll(self, process: str) -> None:
        reply = self._reply_for_a_call()
        call_id = self._call_id_for(process)
        self._reader.add_call(reply, call_id, "write_stdin", {"session_id": int(process)})
        self._jobs.make_poll(reply, call_id, process, args={})

    def add_ended_call(self, their_id: str, call: CodexCall) -> None:
        if isinstance(call.args, dict) and call.args.get("cmd") in self._unfinished:
            self._unfinished.remove(call.args["cmd"])
        self._reader.add_call(self._reply_for_a_call(), their_id, call.name, call.args)

    def end(self, output: object) -> None:
        """Gives the script's polls their results, and makes jobs of the commands that it left running."""
        printed = _printed_by_running(output)
        for process in self._polled:
            text = printed.pop(process, "")
            self._jobs.add_output(process, text)
            self._jobs.add_poll_result(self._call_id_for(process), text)
        new_processes = [process for process in printed if not self._jobs.is_running(process)]
        if len(new_processes) != len(self._unfinished):  # then there is no telling which command is which
            return
        for process, command in zip(new_processes, self._unfinished, strict=True):
            call_id = self._call_id_for(process)
            self._reader.add_call(self._reply_for_a_call(), call_id, "exec_command", {"cmd": command})
            self._jobs.start(call_id, process, printed[process])

    def _call_id_for(self, process: str) -> str:
        """An id for the call that starts or polls the process, since the file gives it none."""
        return f"{self.their_id}-{process}"

    def _reply_for_a_call(self) -> PeerReply:
        """The reply to which to add a call that the script made. The `exec` call is dropped."""
        if self._reply.awaits(self.their_id):
            del self._reply.calls[self.their_id]
        return self._reader.reply_for(self._reply.key)  # a new reply, if the script's has been yielded already


def _commands_in(source: str) -> list[str]:
    """The commands that the script gives as plain strings."""
    commands = []
    for literal in _COMMAND.findall(source):
        with suppress(ValueError):  # JavaScript has escapes that JSON lacks
            commands.append(json.loads(literal))
    return commands


def _printed_by_running(output: object) -> dict[str, str]:
    """For each process that the script's output shows as still running, what the process has printed."""
    return {
        str(result["session_id"]): result.get("output", "") for result in _results(output) if "session_id" in result
    }


def _results(output: object) -> Iterator[ev.Json]:
    """The results of commands that the script printed whole, as JSON."""
    for line in text_of(output).split("\n"):
        if line.startswith('{"chunk_id"'):
            with suppress(ValueError):
                yield json.loads(line)
