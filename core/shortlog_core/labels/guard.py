"""Rejecting a label that its batch contradicts: a false label is worse than a plain header.

Each rule looks for a particular claim, so a label in a language that the rules do not know passes them.
"""

import re

from shortlog_core.events import Label
from shortlog_core.labels.clean import clean_label
from shortlog_core.session.batch import Batch, Step
from shortlog_core.tools.wording import FIND, LIST

_EXTENSIONS = (
    "pyi?|[cm]?[jt]sx?|jsonl?|ya?ml|toml|md|rst|txt|cfg|ini|lock|log|csv|html?|s?css|vue|svelte|xml|sql|sh|rs|go|rb"
    "|exs?|java|kt|swift|php|lua|cs|cc|[ch]pp|[ch]|png|jpg|svg|ipynb"
)
_FILE = rf"\w[\w.-]*\.(?:{_EXTENSIONS})\b"
_NAME = rf"{_FILE}|\b[a-z]+(?:_[a-z]+)+\b"
_NOT_FILES = {"node.js", "next.js", "vue.js", "react.js", "express.js", "three.js"}
_CLAUSE = r"(?:^|[,;] |\b(?:and|then|successfully) )"
_CHANGED = (
    r"(?:fixed|added|created|updated|removed|deleted|changed|modified|edited|wrote|rewrote|implemented|refactored"
    r"|renamed|replaced|moved|installed|built|committed|pushed|merged|resolved|cleaned|formatted|patched|corrected)\b"
)
_CHANGED_ELSEWHERE = (
    r"^已?(?:修复|修改|添加|创建|更新|删除|重构|实现)|(?:修正|追加|作成|更新|削除)(?:した|しました)?$"
    r"|^(?:исправ|добав|удал|обнов|созда|corrig|ajout|añad|agreg|actualiz|atualiz|modific)|\b(?:behoben|hinzugefügt)$"
)
_RAN = r"(?:(?:re-?)?ran|tested|completed .*testing)\b|\btests? pass(?:ed)?\b"
_SUCCESS = (
    r"\b(?:success\w*|succeeded|pass(?:ed|es|ing)?|green|works|verified|confirmed|no (?:errors|issues))\b|通过|成功"
)
_FAILURE = r"\b(?:fail\w*|unsuccessful\w*|tried|attempted|(?<!no )errors?|not)\b|n['’]t\b|失败|失敗|未"
_RUNS_ON_CHARS = 50
_NO_LABEL = r"(?:let me|let['’]s|i['’]ll|i will|now |here is|here['’]s|goal:|start with|the (?:goal|user)|please )"


def contradiction(label: str, batch: Batch) -> str | None:
    """Why the label cannot be shown for this batch, or None if nothing speaks against it."""
    claim = label.lower()
    calls = " ".join(f"{s.call.name} {key} {value}" for s in batch.steps for key, value in s.use.args.items()).lower()
    verdicts = " ".join(step.result.verdict for step in batch.steps if step.result)
    known = f"{calls} {verdicts} {' '.join(step.call.name + ' ' + step.output for step in batch.steps)}".lower()
    changed = re.search(_CLAUSE + _CHANGED, claim) or re.search(_CHANGED_ELSEWHERE, claim)
    only_file_tools = all(step.spec.kind in ("read", "edit") for step in batch.steps)

    if re.match(_NO_LABEL, claim) or re.search(r"\byour?\b", claim):
        return "is a remark, not a label"
    if re.search(r"(?i:changed|renamed|replaced) (\S+) (?:to|with) \1(?: in |$)", label):
        return "says that something became what it was"
    if any(label in map(str.strip, step.output.split("\n")) for step in batch.steps if step.use.only_looks):
        return "only repeats a line of output"
    for name in re.findall(_NAME, claim, re.ASCII):
        if name not in known and name not in _NOT_FILES:
            return f"names {name}, which is not in the batch"
    if unopened := _only_listed(claim, batch):
        return f"names {unopened}, which was only listed"
    if changed and not any(step.ok and not step.use.only_looks for step in batch.steps) and not batch.changes:
        return "claims a change, but nothing was changed"
    if changed and not batch.changes and all(s.use.only_looks or _is_check(s) for s in batch.steps):
        return "claims a change, but the calls only checked"
    if batch.failed and _claims_success(claim):
        return "claims success, but a call failed"
    if not batch.failed and re.search(r"^failed\b|\b[1-9]\d* (?:tests? )?failed\b", claim) and "fail" not in known:
        return "claims a failure, but every call worked"
    if only_file_tools and re.search(_CLAUSE + _RAN, claim):
        return "claims that something ran, but no command did"
    for said, command in (("committed", "commit"), ("pushed", "push")):
        if re.search(_CLAUSE + said, claim) and command not in calls:
            return f"claims a {command}, but there was none"
    if re.search(_CLAUSE + r"(?:found|located) (?!no\b|nothing)", claim) and verdicts.strip() == "no match":
        return "claims a find, but nothing matched"
    for number, what in re.findall(r"\b(\d+) (?:tests? )?(passed|failed)\b", claim):
        stated = [int(n) for n in re.findall(rf"(\d+) {what}", verdicts)]
        if stated and int(number) not in (*stated, sum(stated)):
            return f"says {number} {what}, which is not the count"
    return None


def _only_listed(claim: str, batch: Batch) -> str:
    """A file that the label says was read or searched, though it only came up in a listing or among matches."""
    said = re.match(r"(read|searched|looked)\b(.*?)(?:[,;] (?:then )?\w+ed\b| and \w+ed\b|\bfound\b|$)", claim)
    if not said:
        return ""
    steps = [s for s in batch.steps if said[1] != "read" or s.spec.verb not in (FIND, LIST)]
    if not all(step.use.only_looks for step in steps):
        return ""
    given = " ".join(str(value) for step in steps for value in step.use.args.values()).lower()
    names = re.findall(_FILE, said[2], re.ASCII)
    return next((name for name in names if name not in given and name not in _NOT_FILES), "")


def _is_check(step: Step) -> bool:
    return bool(step.result and re.search(r"\d+ (?:passed|failed)", step.result.verdict))


def _claims_success(claim: str) -> bool:
    if re.search(r"\ball\b[^,;]* pass|\bsuccessfully\b", claim):
        return True
    done = re.search(_SUCCESS, claim) or re.search(_CLAUSE + r"(?:fixed|resolved|completed|compiled|built)\b", claim)
    return bool(done) and not re.search(_FAILURE, re.sub(rf"^{_CHANGED}[^,;]*", "", claim))


def _first_claim(label: str, batch: Batch) -> str:
    """A small model that runs on starts to invent. But where several calls acted, each may need its clause."""
    if len(label) > _RUNS_ON_CHARS and (len(batch.steps) == 1 or all(step.use.only_looks for step in batch.steps)):
        label = re.sub(r"(?<=.{15})(?:,| and|, and) (?:\w+ed|found|got) .*", "", label)
    # One that ran into the cap on length reads better ended at its first clause.
    clause = re.match(r"(.{15,}?)(?:[,:;.] | \(| and | to | in the following)", label)
    return clause[1] if clause and label.endswith("…") else label


def judge_reply(reply: str, batch: Batch) -> Label:
    """The event for what the fast model answered."""
    label = _first_claim(clean_label(reply), batch)
    reason = contradiction(label, batch) if label else "is empty, cut off, an error or a refusal"
    return (
        Label(call_ids=batch.ids, outcome="rejected", reason=reason)
        if reason
        else Label(call_ids=batch.ids, outcome="shown", text=label)
    )
