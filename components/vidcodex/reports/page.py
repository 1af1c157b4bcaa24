"""Fill a template. Everything that goes in is escaped, so users' text stays text."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from vidcodex.errors import InputError
from vidcodex.files import PathLike, whole


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def fraction(share: float | None) -> str:
    return "–" if share is None else f"{share:.2f}"


def page_path(typed: PathLike) -> Path:
    """Insist on the ending, so that a slip of the hand overwrites no video or table."""
    if Path(typed).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write the page to {typed}. Name a file that ends in .html.")
    return Path(typed)


def write_page(path: Path, template: str, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader("vidcodex", "reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "fraction": fraction}
    with whole(path) as draft:
        draft.write_text(environment.get_template(template).render(values), encoding="utf-8")
