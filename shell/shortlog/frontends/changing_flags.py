"""`--commit`, `--revert` and `--undo`. Each shows its plan and asks, and returns whether all went well."""

from typing import TYPE_CHECKING

from shortlog.frontends.shell_user import ShellUser
from shortlog.verbs.verbs import Verbs
from shortlog_core.errors import UserError
from shortlog_core.session.numbering import ONE_NUMBER, batch_numbers, batch_range, batch_ranges

if TYPE_CHECKING:
    from shortlog.settings.config import Config
    from shortlog.verbs.commit import CommitProposal


def commit(verbs: Verbs, argument: str, config: "Config | None", user: ShellUser) -> bool:
    from shortlog_core.commits.question import commit_line

    proposal = verbs.commit(batch_ranges(argument), config, has_terminal=True)
    if config and config.settings.fast_model:
        _ask_for_subjects(proposal, config, user)
    if not _is_approved(proposal, user):
        user.tell("Nothing was committed.")
        return False
    report = proposal.make()
    for made in report.made:
        user.tell(commit_line(made))
    if report.problem:
        user.tell(report.problem_with_output, "error")
    return not report.problem


def _ask_for_subjects(proposal: "CommitProposal", config: "Config", user: ShellUser) -> None:
    from shortlog.agent import ask_for_subjects

    replies, account = ask_for_subjects(config, proposal.subject_requests())
    proposal.take_subjects(replies)
    user.tell(account, "warning")


def _is_approved(proposal: "CommitProposal", user: ShellUser) -> bool:
    while True:
        answer = user.answer(proposal.question())
        if answer.choice != "edited":
            return answer.allows
        try:
            proposal.take_edits(answer.words)
        except UserError as error:
            user.tell(str(error), "warning")


def revert(verbs: Verbs, argument: str, user: ShellUser) -> bool:
    import asyncio

    batches = batch_range(argument)
    with verbs.undoing(user) as undoing:
        asyncio.run(undoing.revert(batches))
    return user.all_went_well


def undo(verbs: Verbs, argument: str, paths: list[str], user: ShellUser) -> bool:
    import asyncio

    numbers = batch_numbers(argument, ONE_NUMBER)
    with verbs.undoing(user) as undoing:
        asyncio.run(undoing.undo(numbers[0] if numbers else None, paths))
    return user.all_went_well
