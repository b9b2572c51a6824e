"""What tracing adds to a command: python -m bench.tracing"""

import os
import subprocess
import tempfile
from functools import partial

from bench.measuring import side_by_side
from shortlog_core.bash import trace
from shortlog_core.bash.prelude import prelude
from shortlog_core.bash.syntax import parse

COMMANDS = {"a pipeline": "cd . && ls | head -1", "a loop of 10,000 steps": "for i in $(seq 10000); do x=$i; done"}
MARKER = "mark"


def run(source, bash_env):
    records = trace.Trace(MARKER)
    done = subprocess.run(["bash", "-c", source], env={"PATH": os.defpath, "BASH_ENV": bash_env}, capture_output=True)
    records.feed(done.stdout)
    records.read(parse(source), exit_code=0)


def main():
    for name, source in COMMANDS.items():
        with tempfile.NamedTemporaryFile("w") as setup:
            print(prelude(parse(source), MARKER, users_bash_env=None), file=setup, flush=True)
            run_plain = partial(run, source, bash_env="")
            run_traced = partial(run, source, bash_env=setup.name)
            plain, traced = side_by_side(run_plain, run_traced, runs=51)
        print(f"{name}: {plain:.1f} ms, traced {traced:.1f} ms")


if __name__ == "__main__":
    main()
