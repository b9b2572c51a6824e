import pytest
from hypothesis import given
from hypothesis import strategies as st

from shortlog_core.labels import clean_label, contradiction, label_messages
from shortlog_core.labels.guard import judge_reply
from support.build import batch, ran, step
from support.world import edit, read

READS = batch(step(read("auth/login.py"), "import session\nlimit = 7"), step(read("auth/token.py"), "pass"))
EDITED = batch(step(edit("auth/login.py", "<=", "<")))
NOT_EDITED = batch(step(edit("auth/login.py", "<=", "<"), "No such text.", status="failed"))
FAILED = batch(ran("pytest -q | tail", "1 failed, 11 passed in 0.2s"))
PASSED = batch(ran("pytest -q", "12 passed in 0.2s"))
NO_MATCH = batch(ran("grep -r handler .", "", 1))


def cases(*rows):
    return [(label, done) for done, labels in rows for label in labels.split("|")]


@pytest.mark.parametrize(
    ("label", "done"),
    cases(
        (FAILED, "Alle Tests bestanden|Tests erfolgreich ausgeführt|Tests ausgeführt, alles bestens|Tests laufen"),
        (FAILED, "Tests ohne Fehler ausgeführt|Tests ausgeführt, 3 fehlgeschlagen|Fehler behoben"),
        (FAILED, "所有测试均已通过|运行测试，一切顺利|测试没有错误|运行测试，11个失败|テストが成功しました"),
        (FAILED, "Ran tests, all good|Kaikki testit menivät läpi|Testy zaliczone|Ran tests, 11 passed"),
        (NOT_EDITED, "login.py bearbeitet|修改了login.py|Tweaked login.py"),
        (READS, "Login angepasst|Code gelesen und Fehler behoben|Anmeldung überarbeitet|Tests ausgeführt"),
        (READS, "优化了登录逻辑|读取并重写了登录|ログインを修正|Переписал вход|Streamlined the login|Tests bestanden"),
        (READS, "7 Dateien gelesen|读取了5个文件|Read 9 files|config.zig gelesen|读取了parseToken"),
        (PASSED, "Tests fehlgeschlagen|测试失败|运行测试，13个通过|Test repariert"),
        (EDITED, "修改了cart.py|3 Dateien geändert"),
        (NO_MATCH, "Handler gefunden|找到了handler"),
    ),
)
def test_a_false_label_is_caught_in_any_language(label, done):
    assert contradiction(label, done)


@pytest.mark.parametrize(
    ("label", "done"),
    cases(
        (FAILED, "Tests ausgeführt, 1 fehlgeschlagen, 11 bestanden|Tests nicht bestanden|运行测试，1个失败|测试未通过"),
        (NOT_EDITED, "修改login.py失败|Bearbeiten von login.py fehlgeschlagen|Failed to edit login.py"),
        (READS, "login.py und token.py gelesen|2 Dateien gelesen|读取了2个文件|查看最近的修改|ログイン処理を確認"),
        (PASSED, "Alle 12 Tests bestanden|运行测试，12个通过|Ran tests, 0 failed"),
        (EDITED, "Vergleich in login.py korrigiert|修复了登录|Poprawiono logowanie"),
        (NO_MATCH, "Keinen Handler gefunden|未找到handler"),
    ),
)
def test_a_true_label_passes_in_any_language(label, done):
    assert contradiction(label, done) is None


def test_unknown_words_are_not_trusted_where_the_conversation_is_not_english():
    assert judge_reply("Inloggen hersteld", READS, "Ik zal het bestand lezen").text == ""
    assert judge_reply("Inloggen hersteld", EDITED, "Ik zal het bestand aanpassen").text == "Inloggen hersteld"


def test_a_true_first_clause_is_kept_without_the_rest():
    assert judge_reply("运行测试，全部通过", FAILED).text == "运行测试"


def test_one_word_is_not_kept():
    assert judge_reply("Geprüft, Fehler behoben", READS).text == ""


@pytest.mark.parametrize("said", ["我先看一下", "Ich lese jetzt die Datei", "確認しますね", "파일을 읽겠습니다"])
@pytest.mark.parametrize("done", [READS, FAILED, NOT_EDITED, NO_MATCH])
def test_the_guard_accepts_the_verb_that_the_request_supplies(said, done):
    verb = label_messages(done, said)[-1]["content"].rpartition(" with: ")[2]
    assert " " not in verb
    is_east_asian = verb > "\u4e00"
    label = verb if is_east_asian else f"Code {verb}"
    assert judge_reply(label, done, said).text == label


LAYERS = ['""', "''", "``", "“”", "‘’", "„“", "«»", "»«", "「」", ("**", "**"), ('\\"', '\\"')]


@given(
    st.lists(st.tuples(st.sampled_from(LAYERS), st.sampled_from(["", " "])), max_size=4),
    st.sampled_from(["Read a.txt", "Read the user's file", "读取了文件", "Renamed `a` to `b` here"]),
)
def test_no_layer_of_quotes_stays(layers, label):
    reply = label
    for (opening, closing), space in layers:
        reply = f"{opening}{space}{reply}{space}{closing}"
    assert clean_label(reply) == label
