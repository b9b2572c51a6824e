"""The prelude: a startup file that makes bash report each pipeline's exit statuses, which is called tracing.

Bash reads the file through BASH_ENV, so the command's text and line numbers stay as they are. The file sets the traps
of `traps.py` or `old_bash.py`. If traps would change what the command does, the file returns early and sets none.
"""

import re
import shlex

from shortlog_core.bash import old_bash, traps
from shortlog_core.bash.script import Command, Script

# Bash code whose result would differ under tracing.
_SHOWS_TRACING = r"""(?x)
      \$\{?(?:-|SHELLOPTS)     # the shell's options
    | \bexport[ ]+SHELLOPTS
    | BASH_XTRACEFD            # where `set -x` writes
    | \bcompgen[ ]+-v          # the names of all variables
"""
_INSPECTING_BUILTINS = ("set", "trap", "shopt", "declare", "typeset")
_VERBOSE_OR_FUNCTRACE = r"[-+]\w*[vT]\w*|verbose|functrace"  # `set -v` and `set -T`, in any spelling
_DEFINES_A_FUNCTION = r"\(\s*\)|\bfunction\s"

# Conditions, as bash code.
_IS_NEW_BASH = "((BASH_VERSINFO >= 5))"
_HAS_NO_SYNTAX_ERROR = '"$BASH" -nc "$BASH_EXECUTION_STRING" 2>/dev/null'


def is_needed(script: Script) -> bool:
    """Whether to trace the script. A lone command needs no tracing, since its exit status says it all."""
    stage_count = sum(len(pipeline.stages) for pipeline in script.pipelines)
    return stage_count > 1 and not _would_notice_tracing(script)


def _would_notice_tracing(script: Script) -> bool:
    """Whether the script inspects the shell's traps, options or variables, or changes any that tracing relies on."""
    return bool(re.search(_SHOWS_TRACING, script.source)) or any(map(_inspects_the_shell, script.commands))


def _inspects_the_shell(command: Command) -> bool:
    if not command.words or command.words[0] not in _INSPECTING_BUILTINS:
        return False
    builtin, *arguments = command.words
    if arguments in ([], ["-o"], ["+o"]):  # as in `trap` or `set -o`, which print the current state
        return True
    if builtin == "trap" and arguments[0] == "-p":
        return True
    if builtin == "set" and any(re.fullmatch(_VERBOSE_OR_FUNCTRACE, word) for word in arguments):
        return True
    # As in `trap … DEBUG` or `shopt -s extdebug`.
    return any(word.lower() in ("debug", "extdebug") for word in arguments)


def prelude(script: Script, marker: str, users_bash_env: str | None = None) -> str:
    """The text of the prelude file.

    `marker` starts each trace record. `users_bash_env` is the user's own BASH_ENV, which the prelude displaces.
    """
    lines = [
        *_restore_bash_env(users_bash_env),
        *_guards_for_old_bash(script),
        *traps.setup(),
        *_set_traps(script, marker),
    ]
    return "\n".join(lines) + "\n"


def _restore_bash_env(users_bash_env: str | None) -> list[str]:
    """Bash lines that restore the user's BASH_ENV and source that file.

    If the user's file sets an EXIT, DEBUG or RETURN trap, the command is left untraced, so as not to replace that trap.
    """
    if users_bash_env is None:
        return ["unset BASH_ENV"]
    return [
        f"BASH_ENV={shlex.quote(users_bash_env)}",
        '[ -r "$BASH_ENV" ] && . "$BASH_ENV"',
        _give_up_unless(traps.has_no_trap("EXIT DEBUG RETURN", scratch_file="$BASH_SOURCE.$$")),
    ]


def _guards_for_old_bash(script: Script) -> list[str]:
    """The lines that leave a script untraced if an old bash cannot trace it faithfully."""
    lines = []
    if _trap_may_overwrite_pipestatus(script):
        lines.append(_give_up_unless(_IS_NEW_BASH))
    # When an error ends an old bash, our EXIT trap would turn the exit status into 0. The DEBUG trap normally removes
    # the EXIT trap in time, but no DEBUG trap fires before a syntax error.
    if old_bash.may_end_the_shell(script):
        lines.append(_give_up_unless(f"{_IS_NEW_BASH} || {_HAS_NO_SYNTAX_ERROR}"))
    return lines


def _give_up_unless(test: str) -> str:
    return f"{test} || return 0"


def _set_traps(script: Script, marker: str) -> list[str]:
    lines = []
    if script.subshells:
        lines.append("set -T")  # subshells and functions inherit the DEBUG and RETURN traps
        lines.append(traps.set_ending_trap(marker, "RETURN"))
    lines.append(traps.set_ending_trap(marker, "EXIT"))

    # Bash parses the DEBUG trap again before every command, so bash 5 gets a shorter trap, without the workarounds.
    set_in_old_bash = traps.set_trap(old_bash.debug_trap(script, marker), "DEBUG")
    if _expansion_may_fail_in_a_pipeline(script):
        set_in_new_bash = set_in_old_bash
    else:
        steps = traps.debug_steps(script, marker)
        set_in_new_bash = traps.set_trap(traps.quietly(*steps), "DEBUG")
    lines.append(f"if {_IS_NEW_BASH}; then {set_in_new_bash}; else {set_in_old_bash}; fi")
    return lines


def _expansion_may_fail_in_a_pipeline(script: Script) -> bool:
    """Whether an expansion may fail inside a pipeline under `set -eo pipefail`.

    An EXIT trap then turns the exit status from 1 into 127. Bash 5 does so too, and needs the same workarounds as an
    old bash.
    """
    return "pipefail" in script.source and _is_in_a_pipeline("$", script)


def _trap_may_overwrite_pipestatus(script: Script) -> bool:
    """Whether the DEBUG trap may fire between a pipeline and the command that reads its PIPESTATUS.

    The trap does so on entering a function, or before the `c` in `a | b; c | echo $PIPESTATUS`. An old bash then loses
    the statuses. To be safe, any script with a heredoc counts too.
    """
    if "PIPESTATUS" not in script.source:
        return False
    defines_a_function = bool(re.search(_DEFINES_A_FUNCTION, script.source))
    has_a_heredoc = "<<" in script.source
    return defines_a_function or has_a_heredoc or _is_in_a_pipeline("PIPESTATUS", script)


def _is_in_a_pipeline(text: str, script: Script) -> bool:
    """Whether the text occurs in a pipeline of several stages."""
    source = script.source.encode(errors="replace")  # a pipeline's span is in bytes
    pipelines = [pipeline for pipeline in script.pipelines if not pipeline.is_lone_command]
    return any(text.encode() in source[pipeline.start : pipeline.end] for pipeline in pipelines)
