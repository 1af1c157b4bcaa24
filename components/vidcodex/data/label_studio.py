"""Label Studio: the tasks of its JSON export, and the addresses at which it serves videos."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from vidcodex.data.sheet import Sheet, sheet_of_records
from vidcodex.utils.files import VIDEO_ENDINGS

FIELDS = {"choices": "label", "text": "explanation"}  # By what a Choices or a TextArea stores.
UPLOAD = re.compile(r"(?:^|/)upload/\d+/(?P<stored>(?:[0-9a-f]{8}-)?(?P<original>[^/?]+))$")
LOCAL_FILE = re.compile(r"/data/local-files/?\?d=(?P<path>.+)")


def is_task(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def sheet_of_tasks(tasks: list[dict[str, Any]]) -> Sheet:
    """Give a row for each annotation that was not skipped, or one for a task that has none.

    The columns are the task's data and the labelling form's controls. Predictions are not read.
    """
    rows, roles, unread = [], defaultdict[str, set[str]](set), set[str]()
    for number, task in enumerate(tasks, start=2):
        data = task["data"] if is_task(task) else {}
        roles["video"] |= {name for name, value in data.items() if _is_video(value)}
        done = [a for a in _objects(task.get("annotations")) if not a.get("was_cancelled")]
        for annotation in done or [{}]:
            answers = defaultdict[str, list[object]](list)
            for result in _objects(annotation.get("result")):
                control = str(result.get("from_name", result.get("type")))
                match result.get("value"):
                    # An answer about a region or a span has its place in `value` too.
                    case dict(value) if len(value) == 1 and set(value) <= set(FIELDS):
                        ((kind, given),) = value.items()
                        roles[FIELDS[kind]].add(control)
                        answers[control] += given if isinstance(given, list) else [given]
                    case _:
                        unread.add(control)
            rows.append((number, data, answers))

    # What was imported under a control's name is nobody's answer.
    blank = dict.fromkeys(sorted(roles["label"] | roles["explanation"]))
    remark = f"Only a whole video's Choices and TextArea are read, not: {', '.join(sorted(unread))}"
    return replace(
        sheet_of_records([data | blank | answers for _, data, answers in rows]),
        numbers=[number for number, *_ in rows],
        roles={field: sorted(names) for field, names in roles.items() if names},
        remarks=(remark,) if unread else (),
    )


def served_paths(address: str) -> list[str]:
    """Give the paths that a video may have, likeliest last, or none if the address is another's.

    An upload is stored under eight random characters and its own name.
    """
    if local := LOCAL_FILE.search(address):
        return [unquote(local["path"])]
    upload = UPLOAD.search(unquote(address))
    is_ours = upload and ("/data/upload/" in address or upload["stored"] != upload["original"])
    return [upload["stored"], upload["original"]] if upload and is_ours else []


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_video(value: object) -> bool:
    return isinstance(value, str) and posixpath.splitext(value)[1].lower() in VIDEO_ENDINGS
