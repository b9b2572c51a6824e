"""Parsing what a label claims: for each clause, the kind of action and the outcome.

The word lists need not be complete. When a batch failed or changed nothing, contradictions.py is wary of a clause
with no recognised word. So a word missing from the lists mostly costs a true label, and seldom lets a false one pass.
"""

import re
from typing import Literal, NamedTuple

Act = Literal["look", "run", "change"]


def _any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _words(word_list: str) -> str:
    """A pattern that matches any of the space-separated words, as a whole word."""
    return rf"\b{_any_of(*word_list.split())}\b"


def _stems(word_list: str) -> str:
    """A pattern that matches any of the space-separated stems, at the start of a word."""
    return rf"\b{_any_of(*word_list.split())}"


def _anywhere(word_list: str) -> str:
    """A pattern that matches any of the space-separated strings anywhere. Chinese text has no word boundaries."""
    return _any_of(*word_list.split())


def _final_verbs(word_list: str) -> str:
    """A pattern that matches any of the verbs at a clause's end, with an optional Japanese or Korean past suffix."""
    return rf"{_any_of(*word_list.split())}(?:した|しました|済み|함|했\w+)?$"


_ACTS: dict[Act, str] = {
    "look": _any_of(
        _words("read found got saw searched looked listed checked inspected reviewed viewed examined explored"),
        _words("scanned located compared counted analy[sz]ed opened showed displayed printed grepped"),
        _words("investigated browsed fetched retrieved identified verified confirmed traced skimmed surveyed"),
        _words("re-?read re-?checked queried diffed spotted sought pinpointed probed audited studied"),
        _words("las lese gelesen gesucht durchsucht untersucht suchte?"),  # German
        _words("geprüft überprüft prüfte aufgelistet angesehen gefunden"),
        _words("lu lecture cherché recherché recherche vérifié listé"),  # French
        _words("leí leyó leído buscó buscado revisó revisado"),  # Spanish
        _words("revisou leu lido buscou letto cercato controllato"),  # Portuguese and Italian
        _stems("прочит проч[её]л просмотр провер поиск искал наш[её]л"),
        _anywhere("[读讀]取 [阅閱][读讀] 查看 搜[索尋] 查找 [检檢]查 列出 浏览 找到"),
        _final_verbs(r"読み込み 読んだ 読みました 確認 検索 읽음 읽었\w+ 확인 검색"),
    ),
    "run": _any_of(
        _words("ran re-?ran tested executed called started asked delegated linted type-?checked launched retried"),
        _words("ausgeführt führte getestet gestartet aufgerufen"),  # German
        _words("exécuté lancé testé"),  # French
        _words("ejecutó ejecuté ejecutado executou executado eseguito"),  # Spanish, Portuguese and Italian
        _stems("запус запущ"),
        _anywhere("[运運执執]行 调用 启动"),
        _final_verbs("実行 실행"),
    ),
    "change": _any_of(
        _words("wrote rewrote built made fixed added created updated removed deleted changed"),
        _words("behoben behob bearbeitet erstellt entfernt ersetzt geschrieben"),  # German
        _words(r"(?:an|hinzu|um)?ge\w{3,}t$ \w{3,}iert"),  # regular German participles: "geändert", "korrigiert"
        _stems("corrig ajout modifi[éc] supprim añad agreg ac?tualiz"),  # French, Spanish and Portuguese
        _stems("исправ добав удал обнов созда измен"),
        _anywhere("修[复復改] 添加 新增 [创創]建 更新 [删刪]除 重构 实现 编辑 写入"),
        _final_verbs("修正 追加 作成 変更 削除 수정 추가 삭제"),
    ),
}
_REGULAR_PAST = _any_of(r"[a-z-]{2,}[a-df-z]ed\b", r"\w\w了")  # "tweaked" or "优化了", but no "-eed" as in "speed"

_REPAIRED = _any_of(
    "^" + _words("fixed resolved completed compiled built"),
    _stems("behob repariert corrig"),
    _anywhere("исправ 修[复復] 解决 修正"),
)
_PASSED = _any_of(
    _words("pass passed passes passing green bestanden grün réussis? pasaron"),
    _anywhere("прошл пройден 通[过過] 合格 통과"),
)
_WORKED = _any_of(
    _PASSED,
    _words("works"),
    _stems("success succeeded erfolg succès éxito успе"),
    _anywhere("成功 正常 성공"),
)
_CONFIRMED = _words("verified confirmed")  # this claims success, unless what was confirmed is a failure
_FAILED = _any_of(
    _stems("fail unsuccess fehlgeschlagen fehlschl gescheitert éch[eo] fall[óoia] falh упал сбой") + r"\w*",
    _anywhere("失[败敗] 실패"),
)
_TROUBLE = _any_of(
    _words(
        r"tried attempted blocked denied refused missing errors? issues? problem\w* \w*fehler versucht erreurs? ошиб\w+"
    ),
    _anywhere("[错錯][误誤] 报错 尝试"),
)
_FOUND = _any_of("^" + _words("found located"), _stems("наш[её]л"), _anywhere("gefunden 找到"))
_NEGATION = _any_of(
    _words(r"no none not without 0 nicht kein\w* ohne pas sans sin не без"),
    _anywhere(r"n['’]t\b zero\b [未没沒无無不]"),
)

# A negation counts only if it comes a few characters before the word, as in "no errors" or "did not pass".
_NO_TROUBLE = _any_of(_NEGATION + ".{0,12}" + _any_of(_FAILED, _TROUBLE), "fehlerfrei")
_NO_SUCCESS = _NEGATION + ".{0,8}" + _any_of(_WORKED, _REPAIRED)
_NO_FIND = _any_of(_NEGATION, _words("nothing nichts"))
_FAILED_AT_START_OR_END = _any_of(f"^{_FAILED}", f"{_FAILED}$")

_PASSED_AN_ARGUMENT = r"^passed (?!.*\b(?:tests?|checks?|lint\w*|suite|build|all)\b)"  # "Passed the context to save"
_COUNTS_A_STATE = r"\d+ (?:\w+ )?\w+ed$"  # as in "Checked the diff, 3 files changed"
_CLAUSE_BREAK = _any_of(
    "[,;:] ",
    "[，；：。(（]",
    " [-–—] ",
    " (?:and|then|but|und|dann|aber|et|y|и) ",
    _anywhere("并且? 並 然后 但"),
)
_LIST_BREAK = _any_of("[,;，；、]", " and ", " und ")
_BARE_NUMBER = r"(?<![a-z_.\d])\d+(?![a-z_\d]|\.\d)"  # not part of a name or a version


class Clause(NamedTuple):
    """One clause of a label, and what it claims."""

    text: str
    act: Act | None  # None if the clause has no recognised verb
    worked: bool  # it claims any kind of success
    passed: bool  # it has no verb of action, and claims that a check passed: "All tests pass"
    found: bool  # it claims that a search found something
    failed: bool  # it claims that something failed
    mentions_trouble: bool  # it names a failure or an error, perhaps only as a topic: "Read the error log"


class ClaimedCount(NamedTuple):
    number: int
    outcome: Literal["passed", "failed"]


def clauses(label: str) -> list[Clause]:
    texts = [text.strip() for text in re.split(_CLAUSE_BREAK, label.lower())]
    return [_clause(text, is_first=index == 0) for index, text in enumerate(texts) if text]


def first_clause(label: str) -> str:
    return re.split(_CLAUSE_BREAK, label)[0].strip()


def counts(label: str) -> list[ClaimedCount]:
    """The counts that a label claims, as in "2 failed, 9 passed".

    A comma-separated part is skipped as ambiguous unless it has exactly one number and one outcome.
    """
    claimed = []
    for part in re.split(_LIST_BREAK, label.lower()):
        numbers = re.findall(_BARE_NUMBER, part)
        passed = _has(_PASSED, part)
        failed = _has(_FAILED, part)
        has_one_outcome = passed != failed
        if len(numbers) == 1 and has_one_outcome:
            claimed.append(ClaimedCount(int(numbers[0]), "passed" if passed else "failed"))
    return claimed


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text) is not None


def _clause(text: str, *, is_first: bool) -> Clause:
    denies_trouble = _has(_NO_TROUBLE, text)
    denies_success = _has(_NO_SUCCESS, text)
    text = re.sub(_PASSED_AN_ARGUMENT, "changed ", text)
    act = _act(text, is_first=is_first)
    if act == "change" and not is_first and re.match(_COUNTS_A_STATE, text):
        act = "look"
    # "Fixed the failing test" claims no failure. So if the clause has a verb, a word for failure counts only at the
    # clause's start or end, as in "Failed to fix" and "修复失败".
    failure_pattern = _FAILED_AT_START_OR_END if act else _FAILED
    names_failure = _has(failure_pattern, text)
    failed = denies_success or (names_failure and not denies_trouble)
    if failed and act == "change":  # "修复失败" ("the fix failed") does not claim that anything changed
        act = None
    repaired = act == "change" and _has(_REPAIRED, text)
    names_success = _has(_WORKED, text) and not denies_success
    names_trouble = _has(_any_of(_TROUBLE, _FAILED), text) and not denies_trouble
    confirmed = _has(_CONFIRMED, text) and not names_trouble and not _has(_NEGATION, text)
    return Clause(
        text=text,
        act=act,
        worked=names_success or repaired or confirmed or denies_trouble,
        passed=act is None and _has(_PASSED, text) and not denies_success,
        found=_has(_FOUND, text) and not _has(_NO_FIND, text),
        failed=failed,
        mentions_trouble=failed or names_trouble,
    )


def _act(text: str, *, is_first: bool) -> Act | None:
    """The kind of action that the clause's first verb names, or None.

    An unknown past tense counts as a change if it opens the label. Later, it often tells a result: "timed out".
    """
    text = text.removeprefix("successfully ")
    positions: dict[Act, int] = {}
    for act, verbs in _ACTS.items():
        if verb := re.search(verbs, text):
            positions[act] = verb.start()
    starts_with_known_verb = 0 in positions.values()
    if is_first and not starts_with_known_verb and _starts_with_past_tense(text):
        tells_only_outcome = re.match(_any_of(_TROUBLE, _PASSED), text)  # "Tried…", "Passed…"
        return None if tells_only_outcome else "change"
    return min(positions, key=lambda act: positions[act], default=None)  # the act whose verb comes first


def _starts_with_past_tense(text: str) -> bool:
    # "已" ("already") and "failed" look like past tenses, but name no action.
    if text.startswith("已") or re.match(_FAILED, text):
        return False
    return re.match(_REGULAR_PAST, text) is not None
