"""The bash condition that says whether the next command is "risky". `old_bash.py` turns our EXIT trap off before one.

A command is risky if it could end the shell with an error, or set an EXIT trap of its own. In a DEBUG trap, the next
command is in `$BASH_COMMAND`. Every function here returns bash code.
"""

import shlex
from collections.abc import Sequence

from shortlog_core.bash.script import Script
from shortlog_core.bash.traps import group

_COMMAND = "$BASH_COMMAND"
_FIRST_WORD = '"${BASH_COMMAND%% *}"'
_UNDER_SET_E = "[[ -o errexit ]]"
_UNDER_FAILGLOB = "shopt -q failglob"
_IS_A_FUNCTION = f"declare -F -- {_FIRST_WORD} >/dev/null"

_RISKY_BUILTINS = (
    *("set", "shopt"),  # they can make errors end the shell
    *(".", "source", "eval", "builtin", "command"),  # they run other code
    "exec",  # it ends the shell if it fails
    "trap",
)

# Glob patterns, for bash's `case`.
_HAS_AN_EQUALS_SIGN = "*=*"
_HAS_A_DOLLAR_OR_BACKTICK = r"*[\$\`]*"
_HAS_AN_EQUALS_SIGN_OR_DOLLAR = "*[=$]*"

_MOST_PATTERNS = 20  # bash parses the trap again before every command, so it must stay short


def next_command_is_risky(script: Script) -> str:
    reasons = [_expansion_may_fail(), _is_risky_outside_a_subshell(script)]
    # In bash 3, the EXIT trap cannot be turned off just before a command that mentions PIPESTATUS. It must be off
    # already. So in such a script, every command under `set -e` counts as risky.
    if "PIPESTATUS" in script.source:
        reasons.append(_UNDER_SET_E)
    return _any_of(*reasons)


def _expansion_may_fail() -> str:
    """`$unset` fails under `set -u`, and `*.none` under failglob. With `set -e`, either ends the shell."""
    has_an_expansion = _matches(_COMMAND, [_HAS_A_DOLLAR_OR_BACKTICK])
    return _all_of(_UNDER_SET_E, _any_of(has_an_expansion, _UNDER_FAILGLOB))


def _is_risky_outside_a_subshell(script: Script) -> str:
    # `x=1` fails if x is read-only.
    assignment_may_fail = _all_of(_UNDER_SET_E, _matches(_COMMAND, [_HAS_AN_EQUALS_SIGN]))
    is_a_risky_builtin = _matches(_FIRST_WORD, _RISKY_BUILTINS)
    # In `X=1 source env.sh` and `$cmd env.sh`, the first word does not show what runs.
    program_is_unknown = _matches(_FIRST_WORD, [_HAS_AN_EQUALS_SIGN_OR_DOLLAR])
    is_risky = _any_of(assignment_may_fail, is_a_risky_builtin, program_is_unknown, _IS_A_FUNCTION)

    patterns = _patterns_of_last_stages(script)
    if not patterns:
        return is_risky
    # A pipeline's last stage runs in a subshell, where it can harm neither our shell nor its trap.
    is_a_last_stage = _matches(_COMMAND, patterns)
    return _all_of(f"! {is_a_last_stage}", is_risky)


def _patterns_of_last_stages(script: Script) -> list[str]:
    """Glob patterns that match the last stage of a pipeline, and no lone command: `head*` for `ls | head`."""
    lone_commands = [pipeline.stages[0].text for pipeline in script.pipelines if pipeline.is_lone_command]
    last_stages = [pipeline.stages[-1].text for pipeline in script.pipelines if not pipeline.is_lone_command]
    patterns = []
    for text in dict.fromkeys(last_stages):
        if text and not any(command.startswith(text) for command in lone_commands):
            patterns.append(f"{shlex.quote(text)}*")  # the `*` allows for redirections, which `text` lacks
        if len(patterns) == _MOST_PATTERNS:
            break
    return patterns


def _matches(text: str, patterns: Sequence[str]) -> str:
    """A condition: `text` matches one of the glob patterns."""
    return f"case {text} in {'|'.join(patterns)}) ;; *) false;; esac"


def _any_of(*conditions: str) -> str:
    return group(" || ".join(conditions))


def _all_of(*conditions: str) -> str:
    return group(" && ".join(conditions))
