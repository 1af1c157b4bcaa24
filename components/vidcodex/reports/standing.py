"""The top of a report: which version it is of, and whether that is in service.

That is known only after the report is written, and changes later, so it is stamped in.
"""

import re
from datetime import datetime

from markupsafe import Markup

PLACE = re.compile(r"(?<=<!--standing-->).*?(?=<!--/standing-->)", re.DOTALL)
FORM = Markup('<p class="standing {}"><strong>{}</strong> {}</p>')


def stamp(page: str, *, headline: str, detail: str, in_service: bool = False) -> str:
    """A page from release 0.1.0 has no place for this, and stays as it is."""
    text = FORM.format("serving" if in_service else "idle", headline, detail)
    return PLACE.sub(lambda _: text, page, count=1)


def spelled(time: datetime) -> str:
    local = time.astimezone()
    return f"{local.day} {local:%B %Y} at {local:%H:%M %Z}"
