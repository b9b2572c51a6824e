"""Masking secrets. It comes before any cut, because half a secret matches no pattern."""

import posixpath
import re
from collections.abc import Iterable

MASK = "[secret]"
_SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials"),
    *("credentials", "credentials.json", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk"),
)
SECRET_NAMES = tuple(glob.replace("*", "a") for glob in _SECRET_FILES)  # one of each kind
_BLANK = r"\s"
_SECRET_FILE = "(?is)" + "|".join(re.escape(glob).replace(r"\*", ".*") for glob in _SECRET_FILES)
_TEMPLATES = (
    ".example",
    ".sample",
    ".template",
    ".dist",
    ".pub",
    "cacert.pem",
)  # the last is in most virtual environments
_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|_pass|_pwd|credentials?|(?:api|access|private|auth)[_-]?key|_key)"
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # of a word, also after a newline spelled out as in JSON
# Where a pattern has a group, the group is kept and the rest is masked.
_PATTERNS = (
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)",
    r"(?m)^\W?[A-Za-z0-9+/]{60,}={0,2}$(?:\n\W?[A-Za-z0-9+/]+={0,2}$)*",  # the body of a key without its first line
    _START + r"(?:sk|pk|rk)[-_](?=[\w-]{0,100}[\dA-Z])[\w-]{16,}",
    _START + r"(?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|ya29\.|SG\.)[\w.-]{16,}",
    _START + r"(?:hf_|gsk_|xai-|pplx-|r8_|pypi-|npm_|whsec_|dop_v1_|shpat_|ATBB|ATATT)[A-Za-z0-9]{16}[\w=-]*",
    _START + r"(?:(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    r"(://[^\s/:@]{0,100}:)[^\s/]+(?=@)",
    r"(://)[\w-]{20,}(?=@)",
    r"(hooks\.slack\.com/services/|/api/webhooks/)\S+",
    r"(?i)((?:authorization|cookie)[\"']?\s*[:=]\s*[\"']?)[^\n\"']+",
    r"(?i)(\bbearer\s+)[\w.~+/=-]{12,}",
    r"(\b(?:mysql\w*\b[^\n]{0,200}? -p|sshpass -p ?|curl\b[^\n]{0,200}? (?:-u|--user) [^\s:]{1,100}:))\S+",
    rf"(?i)(--[\w-]{{0,30}}{_NAME} +)(?:\"[^\"\n]*\"|'[^'\n]*'|[^\s-]\S*)",
    # NAME=value and "name": "value"; not `token = next(tokens)` or `password: str`, which are code.
    rf"(?i)({_NAME}(?:_\w{{1,20}})?\\?[\"']?(?:: ?\w{{1,12}})?[ \t]*(?:=>|:=|[:=])[ \t]*)"
    r"(?:\\?\"[^\"\n]+\"?|'[^'\n]+'?|(?![=>]|[\w.]+[(\[]|(?:str|string|int|bool|none|null|true|false)\b)[^\s\"']+)",
)


def is_secret_file(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(re.fullmatch(_SECRET_FILE, name)) and not name.endswith(_TEMPLATES)


def is_secret_name(name: str) -> bool:
    """Whether a variable, field or header of this name holds a secret."""
    return bool(re.search(rf"(?i)(?:{_NAME}|authorization|cookie)\Z", name))


def git_attributes(denied: Iterable[str], asked_for: Iterable[str], *, secrets: bool) -> str:
    """With these, git takes the files for binary, and prints of them only that they differ. All are globs."""
    states: list[tuple[str, str]] = []
    if secrets:
        states += ((_in_any_case(glob), "-diff") for glob in _SECRET_FILES)
        states += ((f"*{end}", "!diff") for end in _TEMPLATES)
        states += ((glob, "!diff") for glob in asked_for)
    states += ((glob, "-diff") for glob in denied)
    return "".join(f"{re.sub(_BLANK, '?', glob)} {state}\n" for glob, state in states)


def _in_any_case(glob: str) -> str:
    return "".join(f"[{char}{char.upper()}]" if char.isalpha() else char for char in glob)


def mask_secrets(text: str, known: Iterable[str] = ()) -> str:
    """`text` without the `known` values, and without anything shaped like a token, key or password."""
    for value in sorted(known, key=len, reverse=True):
        if len(value) >= 6:  # local servers take keys like "x", which are in every text
            text = text.replace(value, MASK)
    for pattern in _PATTERNS:
        text = re.sub(pattern, lambda found: (found[1] if found.re.groups else "") + MASK, text)
    return text
