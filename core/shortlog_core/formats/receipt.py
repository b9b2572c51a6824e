"""A receipt as JSON, for `result.receipt` and `--receipt -o json`."""

from shortlog_core.events import Json, Receipt, Standing


def receipt_json(receipt: Receipt) -> Json:
    return {
        "files": [file._asdict() for file in receipt.files],
        "checks": [check._asdict() for check in receipt.checks],
        "unchecked": bool(receipt.unchecked_since),  # whether a file changed after the last check
        "standing": {one.kind: _standing_json(one) for one in receipt.standing},
        "claims": [claim._asdict() for claim in receipt.claims],
    }


def _standing_json(one: Standing) -> Json:
    return {"state": one.state, "command": one.command, "outcome": one.outcome, "batch": one.batch}
