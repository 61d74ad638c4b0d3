"""The one way that templates are loaded."""

from pathlib import Path

import jinja2


def environment(*packages: str, autoescape: bool = True) -> jinja2.Environment:
    """Looks in the `templates` folder of each of these packages of `vcsdd`, in turn."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).parents[1] / name / "templates" for name in packages]),
        autoescape=autoescape,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
