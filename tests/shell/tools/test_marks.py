"""That tracing gets the statuses out of a real bash, and changes nothing.

What the statuses mean is tested in tests/core/bash.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from shortlog_core.bash import prelude, trace
from shortlog_core.bash.syntax import parse
from support.world import BASH, shell

FILES = {
    "check.sh": "echo '2 failed, 5 passed in 0.3s'; exit 1",
    "test_good.sh": "echo '4 passed in 0.1s'",
    "crash.py": "raise LookupError('gone')",
    "words.sh": "first=alpha\n",
    "words": "alpha\nbeta\n",
    "past.log": "9 failed, 1 passed in 2.0s\n",
}
CASES = [
    ("sh check.sh | tail -1", "failed", "2 failed, 5 passed"),
    ("if sh check.sh >/dev/null; then :; fi", "failed", "sh exited 1"),
    ('said=$(sh check.sh); echo "$said"', "failed", "2 failed, 5 passed"),
    ("(cd . && sh check.sh | cat); echo done", "failed", "2 failed, 5 passed"),
    ("f() { python crash.py | cat; }; f; echo done", "failed", "LookupError: gone"),
    ("sh test_good.sh && python crash.py 2>&1 | tail -1", "failed", "LookupError: gone"),
    ("trap 'echo bye' EXIT; python crash.py | cat", "failed", "LookupError: gone"),
    ("python - <<'EOF' 2>&1 | cat\nraise SystemExit(3)\nEOF", "failed", "python exited 3"),
    ("for i in $(seq 999); do :; done; sh check.sh | cat", "failed", "2 failed, 5 passed"),
    ("grep -q zeta words || exit 1", "failed", ""),
    ("set -u; sh check.sh | cat", "failed", "2 failed, 5 passed"),
    ("if ! sh check.sh; then echo no; fi", "failed", "2 failed, 5 passed"),
    ("sh check.sh & wait", "failed", "2 failed, 5 passed"),
    ('echo "$(sh check.sh)"', "failed", "2 failed, 5 passed"),
    ("set -euo pipefail; echo a | cat", "ok", ""),
    ('for i in 1 2 3; do python -c "exit($i < 3)" && break; done', "ok", ""),
    ("cat past.log; sh test_good.sh; cat past.log", "ok", "4 passed"),
    ("grep zeta words; (echo a; echo b); echo c", "ok", ""),
    ("[[ -d absent ]] && ls absent", "ok", "false"),
    ("! grep zeta words", "ok", ""),
    ("(exit 3) | cat; exit ${PIPESTATUS[0]}", "failed", ""),
    ("sh check.sh >log | cat; echo ${PIPESTATUS[0]}", "failed", "sh exited 1"),
    ("(sh test_good.sh); (sh check.sh >log | cat); echo done", "failed", "sh exited 1"),
    ("IFS=';'; sh test_good.sh | sh check.sh | cat", "failed", "2 failed, 5 passed"),
    ("f() { trap : RETURN; sh check.sh | cat; }; f; echo done", "failed", "2 failed, 5 passed"),
    (". ./words.sh && sh check.sh >log | cat", "failed", "sh exited 1"),
    ("set -e; sh check.sh | cat", "failed", "2 failed, 5 passed"),
    ("set -e; cat past.log; sh test_good.sh", "ok", "4 passed"),
    ("set -e; sh check.sh >log | tail -5", "failed", "sh exited 1"),
    ("sh check.sh >log | LC_ALL=C sort", "failed", "sh exited 1"),
    ("sh check.sh >log | command tail -1", "failed", "sh exited 1"),
    ("(set -e; sh check.sh >log); echo done", "failed", "sh exited 1"),
    ('(sh check.sh >log | cat; echo "rc=${PIPESTATUS[0]}" >log)', "failed", "sh exited 1"),
    ("(exit 3) & wait $!; echo done >log", "failed", "wait exited 3"),
    ("set -euo pipefail; name=test_good.sh; sh ./test_good.sh $name | tail -1", "ok", "4 passed"),
]


def test_marks_and_their_words(world):
    for name, text in FILES.items():
        world.file(name, text)
    commands = [command for command, *_ in CASES]
    told = world.use(*map(shell, commands))
    results = world.events("tool_result")
    marks = [
        (command, result["status"], result.get("verdict", ""))
        for command, result in zip(commands, results, strict=True)
    ]
    assert marks == CASES
    assert told[0] == "2 failed, 5 passed in 0.3s\n[`sh check.sh` failed with exit code 1]"
    assert results[0]["checks"] == [{"command": "sh check.sh", "ok": False, "outcome": "2 failed, 5 passed"}]


STEPS = st.sampled_from(
    [
        *("true", "false", "echo a b", 'echo "$_"', "echo $?", 'echo "${PIPESTATUS[@]}"', "exit 3", "printf x >>f"),
        *("false | true", "echo a | cat", "(false; echo $?)", "x=$(false)", "x=$(echo a | cat); echo $x", "nothing"),
        *("set -e", "set -u", "set -a", "set -o pipefail", "IFS=", "exec >out", "exec 3>g 9>h", "echo $LINENO"),
        *("trap 'echo bye $?' EXIT", "trap 'echo err' ERR", "g() { return 4; }; g", "eval 'false | cat'", "wait"),
        *("for i in 1 2; do echo $i $_; done", "echo a | while read w; do echo $w; done", "[[ a =~ (a) ]]"),
        *("echo ${BASH_REMATCH[1]-}", "env | grep -c 'BASH_ENV\\|shortlog'", "set -x; echo t; set +x", "! true"),
        *("(exit 3) | cat", "exit ${PIPESTATUS[0]}", "(echo ${PIPESTATUS[0]})", "true | echo ${PIPESTATUS[0]}"),
        *("h() { echo h; }; r() { trap 'echo back' RETURN; h; echo r; }; r", ". ./library; cleans", "trap", "set -o"),
        *(". ./library; piped", "eval 'false | true; echo ${PIPE''STATUS[0]}'", "echo $'a\\036b'", "(y=5; echo $?)"),
        *("trap 'echo step' DEBUG; (true)", "for i in {1..130}; do :; done", "echo $SHELLOPTS", "{ false; } | cat"),
        *("z=${PIPESTATUS[0]}; echo $? $z", "[[ ${PIPESTATUS[0]} = 0 ]]", "echo $unset"),
        *("exec absent", ". ./library; strict", ". ./library; leaves", ". ./absent", "{ :; } >$unset", "true |& cat"),
        *("echo ${unset?} | cat", "true | cat ${unset?}", "true | cat >${unset?}"),
        *("true | echo $unset", "echo ${PIPESTATUS[5]}", "readonly c; c=1", "shopt -s failglob; ls no*", ": >no/f"),
    ]
)


LIBRARY = """
helper() { echo helped; }
cleans() { trap 'echo cleaned' return; helper; echo used; }
strict() { set -eu; echo "$unset"; }
leaves() { trap 'echo left' EXIT; }
piped() { false | true; echo "${PIPESTATUS[@]}"; }
"""


def run(source, *, traced):
    """The output, the exit status and the files that result from a command."""
    script = parse(source)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as scratch:
        setup = Path(scratch, "setup")
        Path(folder, "library").write_text(LIBRARY)
        setup.write_text(prelude.prelude(script, "mark"))
        environment = {"PATH": os.defpath}
        if traced and prelude.is_needed(script):
            environment["BASH_ENV"] = str(setup)
        done = subprocess.run(
            [BASH, "-c", source], cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        if "PIPESTATUS" not in source and "|&" not in source:  # with these, an old bash may run untraced
            assert (b"\x1emark" in done.stdout) == ("BASH_ENV" in environment)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        return trace.Trace("mark").feed(done.stdout), done.returncode, files


@settings(max_examples=300)
@given(
    st.sampled_from([": start", "set -eu", "set -Eeuo pipefail"]),
    st.lists(st.tuples(STEPS, st.sampled_from(["; ", " && ", " || ", "\n"])), max_size=7),
    STEPS,
)
def test_tracing_changes_no_output_status_or_effect(first, steps, last):
    source = f"{first}; " + "".join(step + joint for step, joint in steps) + last
    if "set -x" in source and ("|" in source.replace("||", "") or "$(" in source or "piped" in source):
        source = source.replace("set -x", ":")  # the order of a pipeline's traces is chance
    assert run(source, traced=True) == run(source, traced=False)
