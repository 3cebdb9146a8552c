"""Offline HTML pages: one file each, with every value escaped."""

import base64
import hashlib
from functools import cache

import jinja2
import msgspec
from markupsafe import Markup


def render_page(template: str, *, scripts: tuple[str, ...] = (), **context: object) -> str:
    """Render a template that extends `page.html`.

    `scripts` names files beside the templates. They are inlined, and the page's content security
    policy lets no other script run and nothing load from the network.
    """
    environment = _environment()
    sources = [_LOADER.get_source(environment, name)[0] for name in scripts]
    return environment.get_template(template).render(
        scripts=[Markup(source) for source in sources],
        script_policy=" ".join(map(_script_hash, sources)) or "'none'",
        **context,
    )


def script_data(value: object) -> Markup:
    """JSON for a `<script type="application/json">` element, which no text in it can close."""
    return Markup(msgspec.json.encode(value).replace(b"<", b"\\u003c").decode())


_LOADER = jinja2.PackageLoader("witnesslab.render")


def _script_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_LOADER,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(script_data=script_data)
    return environment
