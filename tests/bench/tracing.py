"""What tracing adds to a command: python -m bench.tracing"""

import os
import subprocess
import tempfile
import time
from statistics import median

from shortlog_core.bash import trace
from shortlog_core.bash.prelude import prelude
from shortlog_core.bash.syntax import parse

COMMANDS = {"a pipeline": "cd . && ls | head -1", "a loop of 10,000 steps": "for i in $(seq 10000); do x=$i; done"}


def seconds(source, setup):
    began, records = time.perf_counter(), trace.Trace("mark")
    done = subprocess.run(["bash", "-c", source], env={"PATH": os.defpath, "BASH_ENV": setup}, capture_output=True)
    records.feed(done.stdout)
    records.read(parse(source), 0)
    return time.perf_counter() - began


def main():
    for name, source in COMMANDS.items():
        with tempfile.NamedTemporaryFile("w") as setup:
            print(prelude(parse(source), "mark", None), file=setup, flush=True)
            plain, traced = zip(*((seconds(source, ""), seconds(source, setup.name)) for _ in range(51)), strict=True)
        print(f"{name}: {median(plain) * 1000:.1f} ms, traced {median(traced) * 1000:.1f} ms")


if __name__ == "__main__":
    main()
