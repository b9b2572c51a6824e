"""The traps that make bash report each pipeline's statuses, without changing what a command does.

A DEBUG trap writes a record before each command, and an EXIT trap one after the last. Bash reads them through
BASH_ENV, which leaves the command's text and line numbers as they are.

Bash 3.2, which macOS ships, differs in three ways. It has no BASHPID. Any command in a trap overwrites PIPESTATUS.
And where an error ends the shell, as an unset variable does under `set -eu`, an EXIT trap turns its status into 0.
"""

import re
import shlex
from collections.abc import Sequence
from itertools import islice

from shortlog_core.bash.script import Command, Script

MOST_STEPS = 250  # a loop is traced this far, which bounds the cost
_MOST_PATTERNS = 20  # the trap is parsed anew at every step
BEFORE_COMMAND = "::"  # two characters, since any one may be in IFS, and so between the statuses

# In a record, in place of a command:
PARTLY = "#partly"  # from here on, functions and subshells are not traced
WAS_THE_END = "#end"  # the shell's last record came from inside the EXIT trap, and only it has the true statuses

# The traps' state is one array, since `set -a` exports no array. None of it may be unset, for `set -u`.
_STEPS = "__shortlog[1]"
_LEVEL = "__shortlog[2]"  # the process or, with no BASHPID, the depth of subshells at which the trap last ran
_LAST_ARGUMENT = "__shortlog[3]"
_BEGAN = "__shortlog[4]"  # the step at which this subshell did
_ENDING = "__shortlog[5]"  # what the last record has in place of a command
_EXIT_TRAP = "__shortlog[6]"  # of ours: `on`, `off` for now, or `never`
_FILE = "__shortlog[7]"  # this prelude's
_THIS_LEVEL = "${BASHPID-$BASH_SUBSHELL}"
_START = (
    rf"""__shortlog=($'\n\036' 0 {_THIS_LEVEL} '' 0 '' on "$BASH_SOURCE")""",
    f"((BASH_VERSINFO >= 4)) || {_ENDING}='{WAS_THE_END}'",
)
_COMMAND = "${BASH_COMMAND%%[$__shortlog]*}"  # up to what would split its record
_KEEP_TRAPS_HERE = "[[ ! -o functrace ]] || { set +T; trap - RETURN; }"

_SHOWS_TRACING = r"\$\{?(?:-|SHELLOPTS)|\bexport +SHELLOPTS|BASH_XTRACEFD|\bcompgen +-v"
_MAY_END_THE_SHELL = r"(?:^|[\s;&|({])(?:\.|source|eval|exec|set|shopt)\s"
_REDIRECTS_A_COMPOUND = r"(?:\b(?:done|fi|esac)|[\s;]\}|\))\s*[\d&]?[<>]"
_DEFINES_A_FUNCTION = r"\(\s*\)|\bfunction\s"
_LISTING = ("set", "trap", "shopt", "declare", "typeset")


def is_needed(script: Script) -> bool:
    several = sum(len(pipeline.stages) for pipeline in script.pipelines) > 1
    return several and not _would_notice(script)


def _would_notice(script: Script) -> bool:
    """Whether it looks at the shell's own traps, options or variables, or changes those that tracing uses."""
    return bool(re.search(_SHOWS_TRACING, script.source)) or any(map(_inspects_the_shell, script.commands))


def _inspects_the_shell(command: Command) -> bool:
    if not command.words or command.words[0] not in _LISTING:
        return False
    program, *arguments = command.words
    lists = arguments in ([], ["-o"], ["+o"]) or (program == "trap" and arguments[0] == "-p")
    sets = program == "set" and any(re.fullmatch(r"[-+]\w*[vT]\w*|verbose|functrace", word) for word in arguments)
    debugs = any(word.lower() in ("debug", "extdebug") for word in arguments)
    return lists or sets or debugs


def prelude(script: Script, marker: str, users_own: str | None) -> str:
    """`users_own` is the BASH_ENV that this one stands in for."""
    at_exit = shlex.quote(_at_exit(marker))
    lines = ["unset BASH_ENV"]
    if users_own is not None:
        lines = [f"BASH_ENV={shlex.quote(users_own)}", '[ -r "$BASH_ENV" ] && . "$BASH_ENV"']
        lines.append(f"{_has_no_trap('$BASH_SOURCE.$$', 'EXIT DEBUG RETURN')} || return 0")
    if _reads_statuses_late(script):
        lines.append("((BASH_VERSINFO >= 5)) || return 0")
    if re.search(_MAY_END_THE_SHELL, script.source):  # a syntax error comes between two commands
        lines.append('((BASH_VERSINFO >= 5)) || "$BASH" -nc "$BASH_EXECUTION_STRING" 2>/dev/null || return 0')
    lines += ["exec 217>&1", *_START]
    if script.subshells:  # -T hands the DEBUG and RETURN traps on to subshells and functions
        lines += ["set -T", f"trap {at_exit} RETURN"]
    # Bash parses a trap anew at every step, so a new one is spared what only an old one needs.
    for_old = shlex.quote(_before_each_in_old_bash(script, marker))
    if _may_fail_in_a_stage(script):
        for_new = for_old
    else:
        for_new = shlex.quote(_quietly(*_steps(script, marker, old_bash=False)))
    lines.append(f"trap {at_exit} EXIT")
    lines.append(f"if ((BASH_VERSINFO >= 5)); then trap {for_new} DEBUG; else trap {for_old} DEBUG; fi")
    return "\n".join(lines) + "\n"


def _may_fail_in_a_stage(script: Script) -> bool:
    """Under `set -eo pipefail`, an EXIT trap turns the status of a failed expansion from 1 into 127 in bash 5 too."""
    return "pipefail" in script.source and _in_a_pipeline("$", script)


def _reads_statuses_late(script: Script) -> bool:
    """Whether a trap may run between a pipeline and a use of its PIPESTATUS: at a call, or for an earlier stage."""
    if "PIPESTATUS" not in script.source:
        return False
    defines_a_function = bool(re.search(_DEFINES_A_FUNCTION, script.source))
    return defines_a_function or "<<" in script.source or _in_a_pipeline("PIPESTATUS", script)


def _in_a_pipeline(text: str, script: Script) -> bool:
    source = script.source.encode(errors="replace")  # a pipeline's span is in bytes
    return any(len(each.stages) > 1 and text.encode() in source[each.start : each.end] for each in script.pipelines)


def _steps(script: Script, marker: str, *, old_bash: bool) -> list[str]:
    """The commands of the DEBUG trap."""
    steps = [_write(marker, _COMMAND), f"{_LAST_ARGUMENT}=$_"]
    at_the_limit = ["trap -- - DEBUG", f"{_ENDING}="]
    if script.subshells:
        at_the_limit.append(_KEEP_TRAPS_HERE)
        steps.append(_on_entering_a_subshell(script, marker))
        steps.append(_before_its_own_trap(marker))
    if old_bash:
        steps.append(_exit_trap_where_harmless(script, marker))
    if old_bash and re.search(_MAY_END_THE_SHELL, script.source):
        at_the_limit.append(_exit_trap_off())
    steps.append(f"((++{_STEPS} < {MOST_STEPS})) || {_group(*at_the_limit)}")
    return [*steps, f': "${{{_LAST_ARGUMENT}}}"']


def _before_each_in_old_bash(script: Script, marker: str) -> str:
    """Bash 3.2 keeps PIPESTATUS only across a `case`, so before a use of it, one does the writing."""
    aside = f'case "$({_write(marker, _COMMAND, forks=1)})" in esac'
    steps = "; ".join(_steps(script, marker, old_bash=True))
    return _quietly(f"case $BASH_VERSINFO:$BASH_COMMAND in 3:*PIPESTATUS*) {aside};; *) {steps};; esac")


def _exit_trap_where_harmless(script: Script, marker: str) -> str:
    """For an old bash: off during a command that could end the shell with an error, or set a trap unseen."""
    if re.search(_MAY_END_THE_SHELL, script.source) and re.search(_REDIRECTS_A_COMPOUND, script.source):
        return _group(_exit_trap_off())  # no trap runs before that redirection
    program = '"${BASH_COMMAND%% *}"'
    builtin = _matches(program, [".", "source", "eval", "exec", "set", "shopt", "trap", "builtin", "command", "*[=$]*"])
    assigns = f"[[ -o errexit ]] && {_matches('$BASH_COMMAND', ['*=*'])}"
    risky = f"{assigns} || {builtin} || declare -F -- {program} >/dev/null"
    if forked := _always_forked(script):
        risky = f"! {_matches('$BASH_COMMAND', forked)} && {_group(risky)}"
    expands = _matches("$BASH_COMMAND", [r"*[\$\`]*"])
    risky = f"[[ -o errexit ]] && {_group(f'{expands} || shopt -q failglob')} || {_group(risky)}"
    if "PIPESTATUS" in script.source:  # before such a command, none of this can run
        risky = f"[[ -o errexit ]] || {_group(risky)}"
    free = _has_no_trap(f"${{{_FILE}}}.$$.{_shell(forks=0)}", "EXIT")
    may_return = f"[[ ${{{_EXIT_TRAP}}} = off ]] && {free}"
    return f"if {risky}; then {_exit_trap_off()}; elif {may_return}; then {_exit_trap_on(marker)}; fi"


def _always_forked(script: Script) -> list[str]:
    """Patterns for the last stages of pipelines. Each has its own process, so it cannot change the shell."""
    alone = [each.stages[0].text for each in script.pipelines if len(each.stages) == 1]
    last = dict.fromkeys(each.stages[-1].text for each in script.pipelines if len(each.stages) > 1)
    texts = (text for text in last if text and not any(other.startswith(text) for other in alone))
    return [f"{shlex.quote(text)}*" for text in islice(texts, _MOST_PATTERNS)]


def _matches(text: str, patterns: Sequence[str]) -> str:
    return f"case {text} in {'|'.join(patterns)}) ;; *) false;; esac"


def _exit_trap_on(marker: str) -> str:
    return _group(f"trap {shlex.quote(_at_exit(marker))} EXIT", f"{_EXIT_TRAP}=on")


def _exit_trap_off() -> str:
    return f"[[ ${{{_EXIT_TRAP}}} != on ]] || {_group('trap - EXIT', f'{_EXIT_TRAP}=off')}"


def _has_no_trap(file: str, kinds: str) -> str:
    """Through a file: in bash 3.2, `$(trap -p)` does not see them."""
    return _quietly(f'trap -p {kinds} >|"{file}" && [[ ! -s "{file}" ]]')


def _on_entering_a_subshell(script: Script, marker: str) -> str:
    in_background = any(pipeline.background for pipeline in script.pipelines)  # there, a trap would change `$!`
    exit_trap = f"{_EXIT_TRAP}=never" if in_background else _exit_trap_on(marker)
    steps = [f"{_LEVEL}={_THIS_LEVEL}", f"{_BEGAN}=${{{_STEPS}}}", exit_trap]
    return f"(({_THIS_LEVEL} == {_LEVEL})) || {_group(*steps)}"


def _before_its_own_trap(marker: str) -> str:
    """Under -T, the command's own RETURN or DEBUG trap would fire in functions where it does not in plain bash."""
    give_up = f"[[ ! -o functrace ]] || {_write(marker, PARTLY)}; {_KEEP_TRAPS_HERE}"
    own = "*trap*[Rr][Ee][Tt][Uu][Rr][Nn]* | *trap*[Dd][Ee][Bb][Uu][Gg]*"
    return f"case $BASH_COMMAND in *__shortlog*) ;; {own}) {give_up};; esac"


def _at_exit(marker: str) -> str:
    return _quietly(_write(marker, f"${{{_ENDING}}}"))


def _shell(forks: int) -> str:
    """A name for the process that is being traced, from within `forks` subshells of the trap's own."""
    depth = f"BASH_SUBSHELL - {forks}"
    return f"${{BASHPID-$(({depth}))-$(({depth} == {_LEVEL} ? {_BEGAN} : {_STEPS}))}}"


def _write(marker: str, command: str, forks: int = 0) -> str:
    """A record, in one small write. The last argument keeps `$_`."""
    shell = f"{_shell(forks)}.0${{FUNCNAME+${{#FUNCNAME[@]}}}}"
    record = f"{shell} ${{PIPESTATUS[*]/%/,}}{BEFORE_COMMAND}{command}"
    return rf"""builtin printf '\036{marker} %.240s\036%.0s' "{record}" "$_" >&217"""


def _group(*steps: str) -> str:
    return f"{{ {'; '.join(steps)}; }}"


def _quietly(*steps: str) -> str:
    """Hidden from `set -x`."""
    return f"{_group(*steps)} 2>/dev/null"
