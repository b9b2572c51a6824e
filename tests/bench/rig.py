"""One agent as a black box: a fresh home, a small git project, a pty and the scripted server."""

import json
import os
import random
import re
import ssl
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import trustme

from bench.peers import NPM, Agent, write
from support.certificates import server_context
from support.provider import Provider, Reply, Request
from support.term import Term
from support.world import until

TURNS = 4
BATCHES = 50  # in a turn
WIDTH = 4  # reads in a batch
MAIN_MODELS = ("main", "claude-sonnet-5-5", "gpt-5.6")
SIDE_REPLY = Reply("Read four notes", delay=0.3)  # what every side request, such as a label's, gets
KEYS = "zqxjkvbwpfgmyhdlcrntsuoiaezjqkxbvpwgfymd"


@dataclass
class Turn:
    """A user prompt and the main model's scripted replies to it."""

    prompt: str
    replies: list[Reply]
    requests: list[Request] = field(default_factory=list)
    served: threading.Event = field(default_factory=threading.Event)

    def is_continued_by(self, request: Request) -> bool:
        """Whether this is the main model's next request: it ends with the prompt, or with the last reply's results."""
        step = len(self.requests)
        if request.model not in MAIN_MODELS or not request.body.get("tools") or step >= len(self.replies):
            return False
        cue = self.replies[step - 1].ids[-1] if step else self.prompt
        return cue in latest_messages(request)


class BatchFigures(NamedTuple):
    gaps: list[float]  # seconds from each reply's end to the next request
    bytes_shown: int


def latest_messages(request: Request) -> str:
    return json.dumps(request.messages[-12:])


class Rig:
    def __init__(self, agent: Agent, root: Path, *, https: bool = False) -> None:
        self.agent = agent
        self.project = root / "project"
        self.provider = Provider(self.answer)
        self.turn = Turn(prompt="", replies=[])
        self.turns = 0
        self.files = [self.project / f"notes/n{number:03}.txt" for number in range(BATCHES * WIDTH * TURNS)]
        for path in self.files:  # all different, so that no agent can dedupe a read or suspect a loop
            write(path, "".join(f"{path.stem} line {line:02} of a short note\n" for line in range(20)))
        home = root / "home"
        write(home / ".gitconfig", "[user]\nname = rig\nemail = rig@example.invalid\n")
        (root / "tmp").mkdir()
        self.env = {"HOME": str(home), "TMPDIR": str(root / "tmp"), "PATH": f"{NPM}/node/bin:{os.defpath}"}
        self.env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
        self.env |= {"DO_NOT_TRACK": "1", "AWS_EC2_METADATA_DISABLED": "true"}
        subprocess.run(["git", "init", "-q"], cwd=self.project, env=self.env, check=True)
        if https:
            bundle = str(self.serve_https(root))
            self.env |= {"SSL_CERT_FILE": bundle, "NODE_EXTRA_CA_CERTS": bundle}
        self.env |= agent.setup(home, self.project, self.provider.url)

    def serve_https(self, root: Path) -> Path:
        """Returns a file with the system's certificates and the server's authority, as slow to load as a user's."""
        authority = trustme.CA()
        self.provider.use_tls(server_context(authority))
        bundle = root / "certificates.pem"
        bundle.write_bytes(Path(ssl.get_default_verify_paths().cafile).read_bytes() + authority.cert_pem.bytes())
        return bundle

    def answer(self, request: Request) -> Reply:
        turn = self.turn
        if not turn.is_continued_by(request):
            return SIDE_REPLY
        reply = turn.replies[len(turn.requests)]
        turn.requests.append(request)
        if len(turn.requests) == len(turn.replies):
            turn.served.set()
        return reply

    def script(self, *replies: Reply, text: str = "", **options: Any) -> Turn:
        self.turns += 1
        self.turn = Turn(f"job{self.turns}go", [*replies, Reply(f"{text}Finished{self.turns}ok", **options)])
        return self.turn

    def headless(self) -> tuple[float, Request]:
        """Seconds from launch to the first request, and that request."""
        turn = self.script()
        cmd = [*self.agent.command, self.agent.headless, turn.prompt]
        start = time.monotonic()
        run = subprocess.run(
            cmd, env=self.env, cwd=self.project, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=90
        )
        if run.returncode or turn.replies[-1].text not in run.stdout:
            raise RuntimeError(f"exit {run.returncode}: {run.stdout[-1000:]} {run.stderr[-1000:]}")
        return turn.requests[0].t - start, turn.requests[0]

    @contextmanager
    def session(self) -> Iterator[tuple[Term, float]]:
        """The agent at its prompt, and the seconds from launch until it echoed a key there."""
        with Term([*map(str, self.agent.command), *self.agent.interactive], self.env, self.project) as term:
            term.wait_for(re.compile(self.agent.ready), timeout=60)
            echoed = first_echo(term)
            yield term, echoed - term.started

    def submit(self, term: Term, turn: Turn) -> float:
        """Type the prompt; return when Enter was pressed."""
        term.screen()
        term.send(turn.prompt)
        term.wait_for(turn.prompt)
        time.sleep(0.6)  # an Enter sooner than this looks like part of a paste
        return term.send("\r")

    def finish(self, term: Term, turn: Turn, timeout: float = 100) -> float:
        """When the end of the last reply appeared."""
        if not turn.served.wait(timeout):
            raise TimeoutError(f"{len(turn.requests)} of {len(turn.replies)} requests:\n{term.screen()}")
        until(lambda: turn.requests[-1].done)
        return term.wait_for(turn.replies[-1].text.split()[-1])

    def chat(self, term: Term) -> float:
        """One short exchange; returns the seconds from Enter to its request."""
        turn = self.script()
        enter = self.submit(term, turn)
        self.finish(term, turn, timeout=40)
        time.sleep(1)
        return turn.requests[0].t - enter

    def reads_of(self, files: list[Path]) -> Reply:
        return Reply(tool_calls=[self.agent.read(file) for file in files], ids=[f"call_{file.stem}" for file in files])

    def read_batches(self, term: Term, nth: int) -> BatchFigures:
        """Runs one turn of BATCHES replies, each with WIDTH parallel reads."""
        first = nth * BATCHES * WIDTH
        starts = range(first, first + BATCHES * WIDTH, WIDTH)
        batches = [self.files[start : start + WIDTH] for start in starts]
        turn = self.script(*map(self.reads_of, batches))
        self.submit(term, turn)
        mark = len(term.raw)
        turn.served.wait(100)
        time.sleep(1)  # late labels and repaints count too
        written = len(term.raw) - mark
        self.finish(term, turn, timeout=0)
        for batch, request in zip(batches, turn.requests[1:], strict=True):
            results = latest_messages(request)
            if not all(f"{file.stem} line 19" in results for file in batch):
                raise RuntimeError(f"a read failed: {results[-1000:]}")
        gaps = [after.t - before.done for before, after in pairwise(turn.requests)]
        return BatchFigures(gaps, bytes_shown=written)


def first_echo(term: Term) -> float:
    """Types until a key is echoed, since early keys may be dropped. Erases them, and returns when the echo came."""
    for typed in range(1, 300):
        until(lambda: not term.kernel_echo())
        term.send("Z")
        try:
            echoed = term.wait_for(re.compile(r"(?m) Z+(?=\s|$)"), timeout=0.1)
        except TimeoutError:
            continue
        erase(term, typed)
        return echoed
    raise TimeoutError(f"no echo:\n{term.screen()}")


def erase(term: Term, count: int) -> None:
    for _ in range(count):
        time.sleep(0.03)
        term.send("\x7f")
    time.sleep(0.3)


def type_keys(term: Term) -> list[float]:
    """Type at a human pace, then replay the output to see when each key appeared."""
    term.screen()
    pace = random.Random(0)
    sent = []
    for key in KEYS:
        sent.append(term.send(key))
        time.sleep(pace.uniform(0.08, 0.16))
    delays = []
    for typed, sent_at in enumerate(sent, start=1):
        shown_at = term.wait_for(re.compile(f"(?<![a-z]){KEYS[:typed]}"), timeout=15)
        delays.append(shown_at - sent_at)
    return delays
