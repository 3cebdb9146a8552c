"""What lets `print(result)` show a result as its command does."""

import pkgutil


class Printable:
    """A result that has a view. `repr` still gives its fields."""

    __slots__ = ()

    def __str__(self) -> str:
        # By name, since the views lie in layers above the results, and are slow to import.
        view = pkgutil.resolve_name("witnesslab.api.results:view_of")(self)
        return str(pkgutil.resolve_name("witnesslab.render.terminal:view_text")(view))
