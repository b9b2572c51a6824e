"""Shortening text to a limit, with an ellipsis at the cut."""

GAP = " … "


def truncate(text: str, limit: int = 300, *, tail: int = 0) -> str:
    """`text` shortened to at most `limit` characters. With `tail`, the last `tail` characters are kept too."""
    if len(text) <= limit:
        return text
    if limit <= 0:
        return ""
    tail = min(tail, limit - len(GAP))
    if tail <= 0:
        return text[: limit - 1] + "…"
    head = limit - tail - len(GAP)
    return text[:head] + GAP + text[-tail:]
