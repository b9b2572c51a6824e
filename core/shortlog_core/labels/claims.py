"""What a label says happened: for each clause, its kind of act and its outcome.

The words here need not be complete. Where a batch limits what can be true, the guard asks for a word that fits it,
so a word that is missing costs a label and does not let a false one through.
"""

import re
from typing import Literal, NamedTuple

Act = Literal["look", "run", "change"]

# A row each for English, German, French, Spanish with Portuguese and Italian, Russian, Chinese, Japanese and Korean.
_END = r"(?:し(?:まし)?た|済み|함|했\w+)?$"
_ACTS: dict[Act, str] = {
    "look": (
        r"\b(?:read|found|got|saw|(?:search|look|list|check|inspect|review|view|examin|explor|scann|locat|compar|count"
        r"|analy[sz]|open|show|display|print|grepp|investigat|brows|fetch|retriev|identifi)ed"
        r"|las|lese|gelesen|(?:ge|durch|unter)sucht|suchte?|(?:ge|über)prüft|prüfte|aufgelistet|angesehen|gefunden"
        r"|lu|lecture|(?:re)?cherché|recherche|vérifié|listé"
        r"|leí|leyó|leído|busc(?:ó|ado)|revis(?:ó|ado|ou)|leu|lido|buscou|letto|cercato|controllato)\b"
        r"|\b(?:прочит|проч[её]л|просмотр|провер|поиск|искал|наш[её]л)"
        r"|[读讀]取|[阅閱][读讀]|查看|搜[索尋]|查找|[检檢]查|列出|浏览|找到"
        rf"|(?:読み込み|読んだ|読みました|確認|検索|읽음|읽었\w+|확인|검색){_END}"
    ),
    "run": (
        r"\b(?:(?:re-?)?ran|tested|executed|called|started|asked|delegated|linted|verified|confirmed"
        r"|ausgeführt|führte|getestet|gestartet|aufgerufen"
        r"|exécuté|lancé|testé"
        r"|ejecut(?:ó|é|ado)|execut(?:ou|ado)|eseguito)\b"
        r"|\b(?:запус|запущ)"
        r"|[运運执執]行|调用|启动"
        rf"|(?:実行|실행){_END}"
    ),
    "change": (
        r"\b(?:(?:re)?wrote|built|made|fixed|added|created|updated|removed|deleted|changed"
        r"|behoben|behob|bearbeitet|erstellt|entfernt|ersetzt|(?:an|hinzu|um)?ge\w{3,}t$|geschrieben|\w{3,}iert)\b"
        r"|\b(?:corrig|ajout|modifi[éc]|supprim"
        r"|añad|agreg|a[c]?tualiz"
        r"|исправ|добав|удал|обнов|созда|измен)"
        r"|修[复復改]|添加|新增|[创創]建|更新|[删刪]除|重构|实现|编辑|写入"
        rf"|(?:修正|追加|作成|変更|削除|수정|추가|삭제){_END}"
    ),
}
_REPAIRED = r"^(?:fixed|resolved|completed|compiled|built)\b|\bbehob|\brepariert|\bcorrig|исправ|修[复復]|解决|修正"
_PASSED = r"\b(?:pass(?:ed|es|ing)?|green|bestanden|grün|réussis?|pasaron)\b|прошл|пройден|通[过過]|合格|통과"
_WORKED = rf"{_PASSED}|\b(?:succe(?:ss|eded)|works\b|verified|confirmed|erfolg|succès|éxito|успе)|成功|正常|성공"
_FAILED = r"\b(?:fail|unsuccess|fehlgeschlagen|fehlschl|gescheitert|éch[eo]|fall[óoia]|falh|упал|сбой)\w*|失[败敗]|실패"
_TROUBLE = (
    r"\b(?:tried|attempted|errors?|issues?|problem\w*|\w*fehler|versucht|erreurs?|ошиб\w+)\b|[错錯][误誤]|报错|尝试"
)
_FOUND = r"^(?:found|located)\b|gefunden|\bнаш[её]л|找到"
_NOT = r"(?:\b(?:no|none|not|without|0|nicht|kein\w*|ohne|pas|sans|sin|не|без)\b|n['’]t\b|[未没沒无無不]|zero\b)"
_BREAK = r"[,;:] |[，；：。(（]| [-–—] | (?:and|then|but|und|dann|aber|et|y|и) |并且?|並|然后|但"


class Clause(NamedTuple):
    text: str
    act: Act | None
    worked: bool  # it says that something went well
    passed: bool  # of a check, in particular
    found: bool
    failed: bool
    troubled: bool  # it speaks of a failure or an error, perhaps only as its topic


def clauses(label: str) -> list[Clause]:
    return [_clause(text.strip()) for text in re.split(_BREAK, label.lower()) if text.strip()]


def first_clause(label: str) -> str:
    return re.split(_BREAK, label)[0].strip()


def counts(text: str) -> list[tuple[int, str]]:
    """Each number that stands by a word for passing or failing, with "passed" or "failed"."""
    found = []
    for part in re.split(r"[,;，；、]| (?:and|und) ", text.lower()):
        outcomes = [what for what, words in (("passed", _PASSED), ("failed", _FAILED)) if re.search(words, part)]
        numbers = re.findall(r"(?<![a-z_.\d])\d+(?![a-z_\d]|\.\d)", part)
        if len(outcomes) == len(numbers) == 1:
            found.append((int(numbers[0]), outcomes[0]))
    return found


def _clause(text: str) -> Clause:
    no_trouble = bool(re.search(rf"{_NOT}.{{0,12}}(?:{_FAILED}|{_TROUBLE})|fehlerfrei", text))
    undone = bool(re.search(rf"{_NOT}.{{0,8}}(?:{_WORKED}|{_REPAIRED})", text))
    act = _act(text)
    # "Failed to fix" and "修复失败" claim no change, but "Fixed the failing test" does.
    failed = undone or (not no_trouble and bool(re.search(rf"^(?:{_FAILED})|(?:{_FAILED})$", text)))
    failed = failed or (act is None and not no_trouble and bool(re.search(_FAILED, text)))
    act = None if failed and act == "change" else act
    repaired = act == "change" and bool(re.search(_REPAIRED, text))
    return Clause(
        text,
        act,
        worked=no_trouble or repaired or (not undone and bool(re.search(_WORKED, text))),
        passed=not undone and act is None and bool(re.search(_PASSED, text)),
        found=bool(re.search(_FOUND, text)) and not re.search(rf"{_NOT}|\bnothing\b|\bnichts\b", text),
        failed=failed,
        troubled=failed or (not no_trouble and bool(re.search(f"{_TROUBLE}|{_FAILED}", text))),
    )


def _act(text: str) -> Act | None:
    """By the first verb. A past tense that is not known to be harmless counts as a change."""
    text = text.removeprefix("successfully ")
    found = [(match.start(), act) for act, words in _ACTS.items() if (match := re.search(words, text))]
    start, act = min(found, key=lambda each: each[0], default=(-1, None))
    if start != 0 and re.match(r"[a-z-]{2,}[a-df-z]ed\b|已?\w\w了", text) and not re.match(f"已|{_FAILED}", text):
        return None if re.match(f"{_TROUBLE}|{_PASSED}", text) else "change"
    return act
