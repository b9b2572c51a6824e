"""Reading Gemini CLI's session files.

A reply's record holds its calls and their results. The whole record is appended again whenever it changes.
"""

import hashlib

from shortlog_core import events as ev
from shortlog_core.changes.paths import parents
from shortlog_core.formats.peers.content import is_injected, text_of
from shortlog_core.formats.peers.gemini_results import read_result
from shortlog_core.formats.peers.reader import Reader, SharedParts
from shortlog_core.permissions.rules import inside

_FINAL_STATUSES = ("success", "error", "cancelled")  # the statuses of a call that has its result


class Gemini(Reader):
    def __init__(self, folder: str, shared: SharedParts) -> None:
        super().__init__(folder, shared)
        self._root_hash = ""  # the SHA-256 of the project folder's path; the file does not give the path itself
        self._root_was_guessed = False
        self._seen_records: set[str] = set()
        self._seen_calls: set[tuple[str, str]] = set()  # (record id, call id)
        self._last_reply_id = ""

    @staticmethod
    def knows(record: ev.Json) -> bool:
        return "projectHash" in record or record.get("type") == "gemini"

    def read(self, record: ev.Json) -> None:
        self._root_hash = record.get("projectHash", self._root_hash)
        # Records can be nested: an older file is one {"messages": [RECORD, ...]}, and an update to that list is written
        # as {"$set": {"messages": [RECORD, ...]}}.
        container = record.get("$set", record)
        for inner in container.get("messages", ()):
            self.feed(inner)
        record_id = str(record.get("id"))
        if record.get("type") == "user" and record_id not in self._seen_records:
            self._read_user_message(record)
        elif record.get("type") == "gemini":
            self._read_reply(record_id, record)
            self._read_results(record)
        self._seen_records.add(record_id)

    def _read_user_message(self, record: ev.Json) -> None:
        text = text_of(record.get("displayContent") or record.get("content"))
        if not is_injected(text):
            self.add_user_message(text)

    def _read_reply(self, record_id: str, record: ev.Json) -> None:
        calls = record.get("toolCalls") or ()
        new_calls = [call for call in calls if (record_id, str(call["id"])) not in self._seen_calls]
        # A repeated record is skipped, unless it is the latest reply and has only text, which may now be longer.
        is_repeat = record_id in self._seen_records and not new_calls
        text_may_have_grown = record_id == self._last_reply_id and not calls
        if is_repeat and not text_may_have_grown:
            return
        self._last_reply_id = record_id
        reply = self.reply_for(record_id)
        reply.text = text_of(record.get("content"))
        for call in new_calls:
            self._find_root(call.get("args") or {})
            self.add_call(reply, call["id"], call["name"], call.get("args", {}))
            self._seen_calls.add((record_id, str(call["id"])))

    def _read_results(self, record: ev.Json) -> None:
        for call in record.get("toolCalls") or ():
            if call.get("status") in _FINAL_STATUSES:
                read_result(self, call["id"], parts=call.get("result"), report=call)

    def _find_root(self, args: ev.Json) -> None:
        """Looks for the project's folder among the ancestors of a call's path, by comparing hashes with the file's."""
        path = str(args.get("file_path") or args.get("absolute_path") or args.get("dir_path") or "")
        folders_above = parents(path)
        for folder in (self.root, path, *folders_above):
            if hashlib.sha256(folder.encode(errors="replace")).hexdigest() == self._root_hash:
                self.set_root(folder)
        # No hash matches if the paths in the file were rewritten. As a fallback, guess that the root is the parent of
        # the first absolute path outside the current root. `set_root` ignores the guess if a hash has matched.
        is_outside_root = path.startswith("/") and not inside(path, self.root)
        if is_outside_root and not self._root_was_guessed:
            self._root_was_guessed = True
            if folders_above:
                self.set_root(folders_above[0], certain=False)
