"""A turn's receipt: what changed and where the checks stand, from the log and not from the model's words."""

import re
from collections import Counter
from collections.abc import Sequence

from shortlog_core import events as ev
from shortlog_core.changes.net_diff import IsIgnored, Load, NetDiff
from shortlog_core.changes.steps import LoggedStep
from shortlog_core.checks.claims import claims_in
from shortlog_core.checks.code import code_changes, source_changes
from shortlog_core.checks.doubts import sending_back
from shortlog_core.checks.log import CommandRun, OwnChecks, RecentSteps, SessionSoFar
from shortlog_core.checks.runs import Meaning, Meanings
from shortlog_core.checks.standing import standing_of
from shortlog_core.checks.verdict import is_backed, still_unbacked

_LOOKS_AT_CI = r"gh (?:pr checks|run (?:view|watch|list))|statusCheckRollup|glab ci"


class Receipts:
    """Makes the receipts of one session."""

    def __init__(self, own_checks: OwnChecks) -> None:
        self._meanings = Meanings(own_checks)

    def of_turn(self, session: SessionSoFar, load: Load, is_ignored: IsIgnored) -> ev.Receipt | None:
        """The latest turn's receipt, or None if it changed, checked and claimed nothing."""
        turn = session.turn
        meanings = self._meanings.of(session.runs, session.root)
        in_turn = meanings[len(session.earlier_runs) :]
        checked = [meaning for meaning in in_turn if meaning.checks]
        standing = standing_of(session.recent, meanings, session.root)
        files = _net_files(NetDiff(session.recent.since(turn.first_step), load, is_ignored))
        claims = _claims(session, meanings, standing)
        changed_unrecorded = bool(standing) and any(meaning.unrecorded.written for meaning in in_turn)
        if not (files or checked or claims or changed_unrecorded or turn.ended_earlier_job):
            return None
        finished = [meaning for meaning in checked if not meaning.run.is_unfinished]
        return ev.Receipt(
            files=files,
            checks=_last_runs(finished),
            unchecked_since=_unchecked_since(session.recent, turn.first_step, finished),
            standing=standing,
            claims=claims,
            seconds=max(0.0, turn.ended - turn.began) if turn.began else 0.0,
        )

    def of_session(
        self, session: SessionSoFar, turns: Sequence[ev.Receipt], steps: Sequence[LoggedStep], net: NetDiff
    ) -> ev.Receipt:
        """Where the whole session stands now. `turns` are its turns' receipts, and `net` is that of all its `steps`."""
        standing = self.standing(session)
        first_change = next((step.batch for step in steps if code_changes(step)), 0)
        return ev.Receipt(
            files=_net_files(net),
            unchecked_since=0 if standing else first_change,
            standing=standing,
            claims=still_unbacked([receipt.claims for receipt in turns], standing),
        )

    def standing(self, session: SessionSoFar) -> tuple[ev.Standing, ...]:
        return standing_of(session.recent, self._meanings.of(session.runs, session.root), session.root)

    def sent_back(self, session: SessionSoFar) -> list[ev.Stored]:
        """The events that send the latest answer's unbacked claims back to the model; none if all are backed."""
        meanings = self._meanings.of(session.runs, session.root)
        standing = standing_of(session.recent, meanings, session.root)
        return sending_back(_claims(session, meanings, standing), standing)


def _net_files(net: NetDiff) -> tuple[ev.NetFile, ...]:
    """One entry for each file. Another agent's edits may be known only as separate diffs, whose counts are summed."""
    files: dict[str, ev.NetFile] = {}
    for change in net.counts():
        so_far = files.get(change.path, ev.NetFile(change.path, added=0, removed=0))
        files[change.path] = ev.NetFile(change.path, so_far.added + change.added, so_far.removed + change.removed)
    return tuple(files.values())


def _claims(
    session: SessionSoFar, meanings: Sequence[Meaning], standing: Sequence[ev.Standing]
) -> tuple[ev.Claim, ...]:
    said = claims_in(session.turn.answer)
    if any(map(_looks_at_ci, session.turn_runs)):
        # A claim about a kind that has never run on this machine must be news from CI.
        kinds_run = {one.kind for one in standing} - {"check"}
        said = [claim for claim in said if claim.kind in kinds_run]
    if not standing:  # "All green" may be about anything
        said = [claim for claim in said if claim.breadth != "vague"]
    benefit_of_doubt = _may_have_checked_unseen(session.recent, meanings)
    return tuple(ev.Claim(claim.text, claim.kind, benefit_of_doubt or is_backed(claim, standing)) for claim in said)


def _looks_at_ci(run: CommandRun) -> bool:
    return re.search(_LOOKS_AT_CI, run.call.arguments if run.call else run.command) is not None


def _may_have_checked_unseen(recent: RecentSteps, meanings: Sequence[Meaning]) -> bool:
    """Whether a subagent whose work is not in the file has run since the last change or failed check."""
    for meaning in reversed(meanings):
        if meaning.is_unseen_subagent:
            return not any(map(code_changes, recent.since(meaning.run.steps_so_far)))
        if meaning.unrecorded.written or any(not placed.check.ok for placed in meaning.checks):
            return False
    return False


def _last_runs(checked: Sequence[Meaning]) -> tuple[ev.LastRun, ...]:
    """The last run of each check in each folder. The folder is named only if the check ran in several."""
    latest: dict[tuple[str, str], ev.LastRun] = {}  # by command and folder
    for meaning in checked:
        batch = meaning.run.batch
        for check, folder, *_ in meaning.checks:
            earlier = latest.get((check.command, folder))
            # With a variable, as in `pytest $dir` in a loop, the same command checks something else each time. So a
            # later pass in the same batch does not cancel a failure.
            has_variable = "$" in check.command or "$" in folder
            failed_in_this_batch = earlier is not None and not earlier.ok and earlier.batch == batch
            if has_variable and failed_in_this_batch:
                continue
            latest[check.command, folder] = ev.LastRun(check.command, check.ok and check.certain, check.outcome, batch)
    folder_count = Counter(command for command, _ in latest)
    named = []
    for (command, folder), run in latest.items():
        name = f"{command} (in {folder})" if folder_count[command] > 1 else command
        named.append(run._replace(command=name))
    return tuple(sorted(named, key=lambda run: run.batch))


def _unchecked_since(recent: RecentSteps, first_step: int, checked: Sequence[Meaning]) -> int:
    """The turn's first batch that changed a file after its last check; 0 if none did."""
    if checked:
        last = checked[-1]
        if last.wrote_after_checks:
            return last.run.batch
        first_step = last.run.steps_so_far
    return next((step.batch for step in recent.since(first_step) if source_changes(step)), 0)
