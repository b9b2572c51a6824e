"""Generated sessions of Claude Code's, shaped like its public ones: 1.2 MB, with 8 requests and some 55 batches."""

import json
import random
import re
import uuid
from datetime import UTC, datetime
from itertools import accumulate

SESSION_BYTES = 1_200_000
COMMON_WORD = "error"
RARE_WORD = "quokka"  # in one request
FILES = 150
FILE_LINES = 330
BATCHES_IN_TURN = 7
WORDS = ["value", "return", "config", "if", COMMON_WORD, *(f"{stem}{n}" for n in range(800) for stem in ("id", "Path"))]
FIRST_MOMENT = datetime(2026, 1, 1, tzinfo=UTC).timestamp()


def zipf(count):
    return list(accumulate(1 / rank for rank in range(1, count + 1)))


class ClaudeHistory:
    """Writes sessions one after the other, in which a project's files are read, edited and tested."""

    def __init__(self, world):
        self._world = world
        self._root = str(world.project)
        self._folder = world.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", self._root)
        self._folder.mkdir(parents=True)
        self._chance = random.Random(1)
        self._time = FIRST_MOMENT
        self._word_weights = zipf(len(WORDS))
        self._file_weights = zipf(FILES + 4)[4:]
        self._files = {f"src/part{n}.py": [self._sentence() for _ in range(FILE_LINES)] for n in range(FILES)}
        self.paths = []
        self.last_edit = ""  # PATH:LINE, in the file that is edited most

    def write_sessions(self, count):
        for _ in range(count):
            path = self._folder / f"{self._id()}.jsonl"
            self.paths.append(path)
            self.add_turn(path, f"Name it {RARE_WORD}" if len(self.paths) == 7 else self._sentence())
            while path.stat().st_size < SESSION_BYTES - 50_000:
                self.add_turn(path, self._sentence())
        for name, lines in self._files.items():
            self._world.file(name, "\n".join(lines) + "\n")

    def add_turn(self, path, request):
        records = [self._record("user", {"content": request})]
        for _ in range(BATCHES_IN_TURN):
            records += self._chance.choice([self._read, self._read, self._edit, self._test, self._search])()
        records.append(self._record("assistant", {"id": self._id(), "content": [self._text()]}))
        with path.open("a") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)

    def _id(self):
        return str(uuid.UUID(int=self._chance.getrandbits(128)))

    def _sentence(self):
        return " ".join(self._chance.choices(WORDS, cum_weights=self._word_weights, k=7))

    def _text(self):
        return {"type": "text", "text": self._sentence()}

    def _some_file(self):
        (name,) = self._chance.choices(list(self._files), cum_weights=self._file_weights)
        return name, self._files[name]

    def _record(self, kind, message, **more):
        self._time += 20
        timestamp = datetime.fromtimestamp(self._time, UTC).isoformat()
        return {"type": kind, "cwd": self._root, "uuid": self._id(), "timestamp": timestamp, "message": message, **more}

    def _batch(self, tool, arguments, output, details):
        call = {"type": "tool_use", "id": self._id(), "name": tool, "input": arguments}
        thinking = {"type": "thinking", "thinking": self._sentence(), "signature": self._chance.randbytes(2500).hex()}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        return [
            self._record("assistant", {"id": self._id(), "content": [thinking, self._text(), call]}),
            self._record("user", {"content": [result]}, toolUseResult=details),
        ]

    def _read(self):
        name, lines = self._some_file()
        path = f"{self._root}/{name}"
        shown = lines[: self._chance.randrange(40, FILE_LINES)]
        output = "\n".join(f"{number:6}→{line}" for number, line in enumerate(shown, start=1))
        return self._batch("Read", {"file_path": path}, output, {"file": {"content": "\n".join(shown)}})

    def _edit(self):
        name, lines = self._some_file()
        path = f"{self._root}/{name}"
        original = "\n".join(lines) + "\n"
        index = self._chance.randrange(FILE_LINES)
        old = lines[index]
        lines[index] = self._sentence()
        if name == "src/part0.py":
            self.last_edit = f"{name}:{index + 1}"
        arguments = {"file_path": path, "old_string": old, "new_string": lines[index]}
        details = {"filePath": path, "originalFile": original, "oldString": old, "newString": lines[index]}
        return self._batch("Edit", arguments, "The file has been updated.", {**details, "structuredPatch": []})

    def _test(self):
        tally = self._chance.choice(["12 passed in 0.4s", "1 failed, 11 passed in 0.5s"])
        return self._command(f"pytest -q tests/test_{self._chance.randrange(9)}.py 2>&1 | tail -40", tally)

    def _search(self):
        return self._command(f"grep -rn {self._chance.choice(WORDS)} src | head -40", self._sentence())

    def _command(self, command, last_line):
        output = "\n".join([*(self._sentence() for _ in range(39)), last_line])
        return self._batch("Bash", {"command": command}, output, {"stdout": output})
