"""Holding the permission policy, and putting its questions to the user one at a time."""

import asyncio
import os

from shortlog.disk import ignores_case, real_path
from shortlog.settings.config import Config
from shortlog.user import User
from shortlog_core.errors import UserError
from shortlog_core.permissions import listing, questions
from shortlog_core.permissions.policy import Decision, Policy, absolute, may_print, with_rules
from shortlog_core.permissions.questions import Answer, Preview
from shortlog_core.tools.spec import Use


class Approvals:
    def __init__(self, policy: Policy, user: User, config: Config) -> None:
        """`policy` has no rules yet: they are taken from `config`."""
        self._config = config
        self.policy = policy
        self.one_at_a_time = asyncio.Lock()  # callers hold it while they ask the user a question
        self.user = user
        self._load_rules()

    def _load_rules(self) -> None:
        settings = self._config.settings
        policy = self.policy
        # On a case-insensitive disk, `.ENV` must not get past an ask or deny rule for `.env`. Without such rules, the
        # disk need not be probed.
        if settings.ask or settings.deny:
            folders = (policy.root, policy.home, *policy.added)  # `added`: the extra working folders
            policy = policy._replace(ignores_case=any(map(ignores_case, folders)))
        # A rule saved by the answer "always" matches more narrowly than the same rule written by hand.
        # So flag each allow rule that comes only from that answer.
        saved_by_always = listing.only_saved(self.rules())
        allow = (rule._replace(saved=rule.text in saved_by_always) for rule in settings.allow)
        self.policy = with_rules(policy, allow=allow, ask=settings.ask, deny=settings.deny, real=real_path)

    async def decide(self, use: Use) -> Decision:
        """The policy's decision on a tool call: allow it, deny it, or ask the user."""
        from shortlog_core.permissions.calls import decide
        from shortlog_core.permissions.places import Disk

        if use.access.script is None:  # not a shell command, so deciding is quick
            return decide(use, self.policy, Disk(real_path, exists=os.path.lexists))
        from shortlog.permissions.disk import DISK

        return await asyncio.to_thread(decide, use, self.policy, DISK)  # judging a command may walk a folder tree

    def may_quote(self, path: str) -> bool:
        """Whether a search of the whole project would show this file, so that shortlog may quote it to the model."""
        return may_print(absolute(path, self.policy), self.policy.root, self.policy, os.path.realpath)

    def for_reading(self) -> "Approvals":
        """Approvals with the same rules, which refuse all but looking."""
        reading = Approvals(self.policy._replace(mode="plan"), self.user, self._config)
        reading.one_at_a_time = self.one_at_a_time  # other subagents may be asking too
        return reading

    async def ask(self, call_id: str, use: Use, decision: Decision, preview: Preview | None, subagent: str) -> Answer:
        """Asks the user about a call, and updates the policy if the answer also allows later calls."""
        question = questions.about_call(use, decision, self.policy.root, preview, subagent)
        answer = await self.user.approve(question._replace(call_id=call_id))
        self.policy = questions.after(answer, decision, self.policy)
        if answer.choice == "always":
            self._save(decision.rules)
        return answer

    def _save(self, rules: tuple[str, ...]) -> None:
        try:
            self._config.save_rules(rules)
            self.user.tell(f"Saved for this project: allow {', '.join(rules)}. See /permissions.")
        except (OSError, UserError) as error:
            self.user.tell(f"The rule holds for this run, but could not be saved: {error}", "warning")

    def rules(self) -> list[listing.ListedRule]:
        return list(listing.entries(self._config.layers, self.policy.granted))

    def remove(self, entry: listing.ListedRule) -> None:
        self._config.remove_rule(entry)
        if entry.grant:  # not a rule in a file, but an answer of "allow for this session"
            self.policy = self.policy._replace(granted=self.policy.granted - {entry.grant})
        self._load_rules()
