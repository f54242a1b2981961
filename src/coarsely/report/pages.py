"""Self-contained HTML pages. Whatever is put into a template is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from coarsely.core.classes import ClassSet
from coarsely.metrics.scores import shown

_TEMPLATES = Environment(loader=PackageLoader("coarsely.report"), autoescape=True, undefined=StrictUndefined)
_TEMPLATES.filters["score"] = shown


def page(template: str, classes: ClassSet, **values: Any) -> str:
    legend = {name: classes.hex_colour(value) for value, name in enumerate(classes.names)}
    return _TEMPLATES.get_template(template).render(legend=legend, **values)
