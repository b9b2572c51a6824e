"""Generates the DEBUG trap that traces a command in a bash before 5, above all in 3.2, which macOS ships.

To trace is to record each pipeline's exit statuses. The trap works around two faults of such an old bash:

- Any command in a trap overwrites PIPESTATUS, which the traced command may be about to read.
- When an error ends the shell, as an unset variable does under `set -eu`, an EXIT trap turns the exit status into 0.
  So our EXIT trap is turned off before each "risky" command: one that could end the shell in that way.
"""

import re
import shlex
from collections.abc import Sequence

from shortlog_core.bash import traps
from shortlog_core.bash.script import Script
from shortlog_core.bash.traps import EXIT_TRAP_STATE, group, value_of

_MAY_END_THE_SHELL = r"(?:^|[\s;&|({])(?:\.|source|eval|exec|set|shopt)\s"
_REDIRECTS_A_COMPOUND = r"""(?x)
    (?: \b(?:done|fi|esac) | [\s;]\} | \) )  # the end of a compound command
    \s* [\d&]? [<>]
"""
_MOST_PATTERNS = 20  # bash parses the trap again before every command, so it must stay short

# The remaining constants are pieces of bash: code, and glob patterns for `case`.
_RISKY_BUILTINS = (".", "source", "eval", "exec", "set", "shopt", "trap", "builtin", "command")
_ASSIGNMENT_OR_VARIABLE = "*[=$]*"  # a first word such as `X=1` or `$cmd` does not show which program runs
_HAS_AN_ASSIGNMENT = "*=*"
_HAS_AN_EXPANSION = r"*[\$\`]*"
_FIRST_WORD = '"${BASH_COMMAND%% *}"'
_UNDER_SET_E = "[[ -o errexit ]]"
# If our EXIT trap is on, this removes it. EXIT_TRAP_STATE is the bash variable that holds the trap's state.
_TURN_EXIT_TRAP_OFF = f"[[ {value_of(EXIT_TRAP_STATE)} != on ]] || " + group("trap - EXIT", f"{EXIT_TRAP_STATE}=off")


def may_end_the_shell(script: Script) -> bool:
    """Whether the script has a builtin through which an error could end the shell, such as `set` or `source`."""
    return bool(re.search(_MAY_END_THE_SHELL, script.source))


def debug_trap(script: Script, marker: str) -> str:
    """The bash code of the DEBUG trap. Before each command it writes a trace record, which starts with `marker`."""
    at_the_limit = []  # commands to run when tracing stops, after traps.MOST_TRACED_COMMANDS commands
    if may_end_the_shell(script):  # once tracing stops, nothing could turn the EXIT trap off in time
        at_the_limit.append(_TURN_EXIT_TRAP_OFF)
    steps = traps.debug_steps(
        script, marker, extra_steps=[_switch_exit_trap(script, marker)], extra_at_the_limit=at_the_limit
    )
    all_steps = "; ".join(steps)

    # In bash 3, if the next command reads PIPESTATUS, the trap only writes its record. Otherwise it runs all its steps.
    only_write = _write_record_keeping_pipestatus(marker)
    return traps.quietly(f"case $BASH_VERSINFO:$BASH_COMMAND in 3:*PIPESTATUS*) {only_write};; *) {all_steps};; esac")


def _write_record_keeping_pipestatus(marker: str) -> str:
    """Bash code that writes a record from inside `case "$(…)" in esac`.

    In bash 3.2, `case` is the only command that leaves PIPESTATUS intact.
    """
    write_from_a_subshell = traps.write_record(marker, traps.NEXT_COMMAND, forks=1)
    return f'case "$({write_from_a_subshell})" in esac'


def _switch_exit_trap(script: Script, marker: str) -> str:
    """Bash code that turns the EXIT trap off before a risky command, and on again before a harmless one."""
    if may_end_the_shell(script) and re.search(_REDIRECTS_A_COMPOUND, script.source):
        # A redirection such as `done <file` can fail with no DEBUG trap before it, so the EXIT trap stays off.
        return group(_TURN_EXIT_TRAP_OFF)
    scratch_file = f"{value_of(traps.PRELUDE_FILE)}.$$.{traps.process_name()}"  # a different name in each subshell
    is_off = f"[[ {value_of(EXIT_TRAP_STATE)} = off ]]"
    # An EXIT trap of the script's own must not be replaced.
    has_no_exit_trap = traps.has_no_trap("EXIT", scratch_file=scratch_file)
    return (
        f"if {_is_risky(script)}; then {_TURN_EXIT_TRAP_OFF}; "
        f"elif {is_off} && {has_no_exit_trap}; then {traps.turn_exit_trap_on(marker)}; fi"
    )


def _is_risky(script: Script) -> str:
    """A bash condition: the next command could end the shell with an error, or set a trap without our noticing."""
    assignment_may_fail = f"{_UNDER_SET_E} && " + _matches("$BASH_COMMAND", [_HAS_AN_ASSIGNMENT])
    may_be_a_risky_builtin = _matches(_FIRST_WORD, [*_RISKY_BUILTINS, _ASSIGNMENT_OR_VARIABLE])
    is_a_function = f"declare -F -- {_FIRST_WORD} >/dev/null"
    acts_on_the_shell = f"{assignment_may_fail} || {may_be_a_risky_builtin} || {is_a_function}"

    forked_patterns = _patterns_of_forked_commands(script)
    if forked_patterns:
        is_forked = _matches("$BASH_COMMAND", forked_patterns)
        acts_on_the_shell = f"! {is_forked} && {group(acts_on_the_shell)}"

    expands = _matches("$BASH_COMMAND", [_HAS_AN_EXPANSION])
    expansion_may_fail = f"{_UNDER_SET_E} && " + group(f"{expands} || shopt -q failglob")

    is_risky = f"{expansion_may_fail} || {group(acts_on_the_shell)}"
    # Right before a command that reads PIPESTATUS, the DEBUG trap skips this test, and cannot turn the EXIT trap off.
    # So in a script with such a command, every command counts as risky under `set -e`.
    if "PIPESTATUS" in script.source:
        return f"{_UNDER_SET_E} || {group(is_risky)}"
    return is_risky


def _patterns_of_forked_commands(script: Script) -> list[str]:
    """`case` patterns for commands that come after a final `|`. Each runs in a subshell, so cannot affect the shell."""
    lone_commands = [pipeline.stages[0].text for pipeline in script.pipelines if pipeline.is_lone_command]
    last_stages = [pipeline.stages[-1].text for pipeline in script.pipelines if not pipeline.is_lone_command]
    patterns = []
    for text in dict.fromkeys(last_stages):
        # The pattern must not also match a lone command, which runs in the shell itself.
        if text and not any(command.startswith(text) for command in lone_commands):
            patterns.append(f"{shlex.quote(text)}*")
        if len(patterns) == _MOST_PATTERNS:
            break
    return patterns


def _matches(text: str, patterns: Sequence[str]) -> str:
    """A bash condition: `text` matches one of the glob patterns."""
    return f"case {text} in {'|'.join(patterns)}) ;; *) false;; esac"
