"""Templates, which lie beside the code that fills them."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gates import words
from gates.drawing.svg import tint

_templates = Environment(
    loader=PackageLoader("gates", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: words.printable(value) if type(value) is str else value,
)
_templates.globals["zip"] = zip
_templates.filters |= {
    function.__name__: function
    for function in (words.counted, words.percent, words.shape, words.shortened, tint)
}


def fragment(template: str, **context: Any) -> Markup:
    """HTML to put inside another page, such as a notebook. Its styles reach nothing outside it."""
    return Markup(_templates.get_template(template).render(context))


def document(title: str, body: Markup) -> str:
    return str(fragment("drawing/document.html", title=title, body=body))
