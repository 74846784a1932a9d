"""Builds docs/api.md from the docstrings: ``make docs``."""

import functools
import importlib
import inspect
import re
import textwrap
from pathlib import Path

MODULES = ["", ".rates", ".models", ".rules", ".divergence", ".mdl", ".experiments"]
MODULES += [".partitioned", ".river"]
PAGE = Path(__file__).with_name("api.md")


def prose(item):
    """A docstring as Markdown, in which sections such as "Args:" become lists."""
    text = (inspect.getdoc(item) or "").replace("``", "`")
    text = re.sub(r":(meth|func|class|attr|mod):`~?", "`", text)
    text = re.sub(r"^(Args|Attributes|Returns|Raises):\n", r"\1:\n\n", text, flags=re.MULTILINE)
    return re.sub(r"^    (\w[\w, ]*):", r"- `\1`:", text, flags=re.MULTILINE).replace(
        "\n        ", "\n  "
    )


def call(name, function):
    """The name and the arguments, without their annotations."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    bare = signature.replace(parameters=parameters, return_annotation=signature.empty)
    return name + re.sub(r"<function .*?>", "...", str(bare))


def members(kind, described):
    """Its public methods and properties, but for those of a base class that has its own entry."""
    bases = [base for base in kind.__mro__[1:] if base in described]
    builtin = [base for base in kind.__mro__ if base.__module__ == "builtins"]
    if bases:
        yield f"- All that `{bases[0].__name__}` has."
    for name, member in inspect.getmembers(kind):
        if name.startswith("_") or any(hasattr(base, name) for base in (*bases, *builtin)):
            continue
        if isinstance(member, property | functools.cached_property):
            head = name
        elif inspect.isroutine(member):
            head = call(name, member)
        else:
            continue
        yield f"- `{head}`: {textwrap.indent(prose(member), '  ').lstrip()}".removesuffix(": ")


def entry(path, item, described):
    is_made_by_users = not inspect.isclass(item) or inspect.isfunction(item.__init__)
    is_result = inspect.isclass(item) and hasattr(item, "summary") and not hasattr(item, "update")
    yield f"### `{call(path, item) if is_made_by_users and not is_result else path}`"
    yield prose(item)
    if inspect.isclass(item):
        yield "\n".join(members(item, described))


def page():
    modules = {name: importlib.import_module(f"switchrs{name}") for name in MODULES}
    places = {}
    for name, module in modules.items():
        for public in module.__all__:
            item = getattr(module, public)
            if inspect.isclass(item) or inspect.isfunction(item):
                places.setdefault(item, (name, f"sw{name}.{public}"))
    parts = [
        "# API reference",
        "`make docs` builds this page from the docstrings. For Rust, run `cargo doc --open`.",
    ]
    for name, module in modules.items():
        parts += [f"## `switchrs{name}`", prose(module)]
        for item, (home, path) in places.items():
            parts += entry(path, item, places) if home == name else []
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
