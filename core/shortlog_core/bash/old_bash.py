"""The DEBUG trap for a bash before 5, and above all for 3.2, which macOS ships.

It works around two things:

- Any command in a trap overwrites PIPESTATUS, which the traced command may be about to read.
- Where an error ends the shell, as an unset variable does under `set -eu`, an EXIT trap turns its status into 0.
  So that trap is off while a command runs that could end so.
"""

import re
import shlex
from collections.abc import Sequence

from shortlog_core.bash import traps
from shortlog_core.bash.script import Script
from shortlog_core.bash.traps import EXIT_TRAP, group, value_of

_MAY_END_THE_SHELL = r"(?:^|[\s;&|({])(?:\.|source|eval|exec|set|shopt)\s"
_REDIRECTS_A_COMPOUND = r"""(?x)
    (?: \b(?:done|fi|esac) | [\s;]\} | \) )  # the end of a compound command
    \s* [\d&]? [<>]
"""
_MOST_PATTERNS = 20  # the trap is parsed anew at every step

# The rest is bash code, and patterns for its `case`.
_RISKY_BUILTINS = (".", "source", "eval", "exec", "set", "shopt", "trap", "builtin", "command")
_ASSIGNMENT_OR_VARIABLE = "*[=$]*"  # as the first word, either hides the program
_HAS_AN_ASSIGNMENT = "*=*"
_HAS_AN_EXPANSION = r"*[\$\`]*"
_FIRST_WORD = '"${BASH_COMMAND%% *}"'
_UNDER_SET_E = "[[ -o errexit ]]"
_TURN_EXIT_TRAP_OFF = f"[[ {value_of(EXIT_TRAP)} != on ]] || " + group("trap - EXIT", f"{EXIT_TRAP}=off")


def may_end_the_shell(script: Script) -> bool:
    """Whether the script has a builtin through which an error could end the shell, such as `set` or `source`."""
    return bool(re.search(_MAY_END_THE_SHELL, script.source))


def debug_trap(script: Script, marker: str) -> str:
    at_the_limit = []
    if may_end_the_shell(script):  # past the limit, no step would turn it off in time
        at_the_limit.append(_TURN_EXIT_TRAP_OFF)
    steps = traps.debug_steps(
        script, marker, extra_steps=[_switch_exit_trap(script, marker)], extra_at_the_limit=at_the_limit
    )
    all_steps = "; ".join(steps)

    # Bash 3.2 keeps PIPESTATUS only across a `case`. So before a use of it, the word of a `case` does the writing.
    write_from_a_subshell = traps.write_record(marker, traps.NEXT_COMMAND, forks=1)
    only_write = f'case "$({write_from_a_subshell})" in esac'
    return traps.quietly(f"case $BASH_VERSINFO:$BASH_COMMAND in 3:*PIPESTATUS*) {only_write};; *) {all_steps};; esac")


def _switch_exit_trap(script: Script, marker: str) -> str:
    """A step that turns the EXIT trap off before a risky command, and on again before a harmless one."""
    if may_end_the_shell(script) and re.search(_REDIRECTS_A_COMPOUND, script.source):
        return group(_TURN_EXIT_TRAP_OFF)  # for good, since no trap runs before such a redirection
    scratch_file = f"{value_of(traps.PRELUDE_FILE)}.$$.{traps.process_name()}"
    is_off = f"[[ {value_of(EXIT_TRAP)} = off ]]"
    command_has_set_none = traps.has_no_trap("EXIT", scratch_file=scratch_file)
    return (
        f"if {_is_risky(script)}; then {_TURN_EXIT_TRAP_OFF}; "
        f"elif {is_off} && {command_has_set_none}; then {traps.turn_exit_trap_on(marker)}; fi"
    )


def _is_risky(script: Script) -> str:
    """A test that the next command could end the shell with an error, or set a trap unseen."""
    assignment_may_fail = f"{_UNDER_SET_E} && " + _matches("$BASH_COMMAND", [_HAS_AN_ASSIGNMENT])
    may_be_a_risky_builtin = _matches(_FIRST_WORD, [*_RISKY_BUILTINS, _ASSIGNMENT_OR_VARIABLE])
    is_a_function = f"declare -F -- {_FIRST_WORD} >/dev/null"
    acts_on_the_shell = f"{assignment_may_fail} || {may_be_a_risky_builtin} || {is_a_function}"

    forked_patterns = _always_forked(script)
    if forked_patterns:
        is_forked = _matches("$BASH_COMMAND", forked_patterns)
        acts_on_the_shell = f"! {is_forked} && {group(acts_on_the_shell)}"

    expands = _matches("$BASH_COMMAND", [_HAS_AN_EXPANSION])
    expansion_may_fail = f"{_UNDER_SET_E} && " + group(f"{expands} || shopt -q failglob")

    is_risky = f"{expansion_may_fail} || {group(acts_on_the_shell)}"
    if "PIPESTATUS" in script.source:  # this test is skipped before a use of it, so the trap must be off already
        return f"{_UNDER_SET_E} || {group(is_risky)}"
    return is_risky


def _always_forked(script: Script) -> list[str]:
    """Patterns for the last stages of pipelines. Each has its own process, so it cannot change the shell."""
    lone_commands = [pipeline.stages[0].text for pipeline in script.pipelines if pipeline.is_lone_command]
    last_stages = [pipeline.stages[-1].text for pipeline in script.pipelines if not pipeline.is_lone_command]
    patterns = []
    for text in dict.fromkeys(last_stages):
        if text and not any(command.startswith(text) for command in lone_commands):
            patterns.append(f"{shlex.quote(text)}*")
        if len(patterns) == _MOST_PATTERNS:
            break
    return patterns


def _matches(text: str, patterns: Sequence[str]) -> str:
    """A test that the text matches one of the patterns."""
    return f"case {text} in {'|'.join(patterns)}) ;; *) false;; esac"
