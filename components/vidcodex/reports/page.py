"""Fill a template. Everything that goes in is escaped, so users' text stays text."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from vidcodex.files import whole


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def fraction(share: float | None) -> str:
    return "–" if share is None else f"{share:.2f}"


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
