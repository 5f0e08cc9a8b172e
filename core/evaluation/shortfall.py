"""Tell a treatment that a model let down from one that had nothing to check."""

from core.dentist.record import ImageRecord


def shortfall(record: ImageRecord) -> str:
    """Why the answer could not be checked, if empty or unreadable replies are the cause. Another try may do better."""
    if record["outcome"] != "not_checked":
        return ""
    if record["stop"] == "unreadable":
        return "Nothing could be checked, as the reviewer's reply could not be read. Try another --reviewer."
    for round_ in record["rounds"]:
        if round_["reasoning"] == "" or any(check["verdict"] == "unreadable" for check in round_["checks"]):
            return "Nothing could be checked, as the model's replies were empty or could not be read."
    return ""
