"""What the installed vcsdd declares to its users: commands, entry points, settings and Python names.

Each function yields (subject, fact) pairs. A later version keeps its promises if it yields all of them too.
"""

import dataclasses
import inspect
import typing
from enum import Enum
from importlib import import_module, metadata

import click
from pydantic import BaseModel

from vcsdd import Config
from vcsdd.cli import main

PUBLIC_MODULES = ("vcsdd", "vcsdd.feedback", "vcsdd.llm")
_PLAIN = (str, int, float, type(None))


def commands(command=main, subject="vcsdd"):
    """Each command's arguments in order, its flags with their other spellings, and their choices."""
    context = click.Context(command)
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    yield subject, f"requires {sum(parameter.required for parameter in command.params)}"
    for parameter in command.params:
        if parameter in arguments:
            name = f"argument {arguments.index(parameter) + 1}"
            yield subject, name + "..." * (parameter.nargs < 0)
        else:
            name = next(spelling for spelling in parameter.opts if spelling.startswith("--"))
            takes = "" if parameter.is_flag else " X..." if parameter.multiple else " X"
            yield subject, name + takes
            others = {*parameter.opts, *parameter.secondary_opts} - {name}
            yield from ((subject, f"{spelling} is {name}") for spelling in others)
        yield from ((f"{subject} {name}", choice) for choice in getattr(parameter.type, "choices", ()))
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{subject} {name}")


def entry_points():
    """The scripts, the functions behind them, and the extras that can be installed."""
    distribution = metadata.distribution("vcsdd")
    for entry in distribution.entry_points:
        assert callable(entry.load())
        yield entry.group, f"{entry.name} = {entry.value}"
    yield from (("extras", extra) for extra in distribution.metadata.get_all("Provides-Extra"))


def settings():
    """Each setting, with its default where that is a plain value."""
    for section, values in Config().model_dump().items():
        yield "settings", section
        for key, default in values.items():
            yield f"settings {section}", f"{key}={default!r}" if isinstance(default, _PLAIN) else key


def python_names():
    """Each exported name, and the records that its functions return."""
    exported = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in map(import_module, PUBLIC_MODULES)
        for name in module.__all__
    }
    for subject, value in exported.items():
        yield from _described(subject, value, exported.values())


def _described(subject, value, exported):
    if not inspect.isclass(value):
        yield from _signature(subject, value)
        yield from _handed_over(f"{subject}()", value.__annotations__.get("return"))
        return
    bases = (base for base in value.__mro__[1:] if base in exported or base is Exception)
    yield from ((subject, f"extends {base.__name__}") for base in bases)
    yield from _attributes(subject, value)
    for name, member in inspect.getmembers(value, inspect.isroutine):
        is_ours = (getattr(member, "__module__", None) or "").startswith("vcsdd")
        if is_ours and (name == "__init__" or not name.startswith("_")):
            yield from _described(f"{subject}.{name}", member, exported)


def _signature(subject, function):
    parameters = inspect.signature(function).parameters.values()
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    yield subject, f"requires({', '.join(required)})"
    for position, parameter in enumerate(parameters):
        place = "*" if parameter.kind is parameter.KEYWORD_ONLY else position
        default = f"={parameter.default!r}" if isinstance(parameter.default, _PLAIN) else ""
        yield subject, f"{place}:{parameter.name}{default}"


def _attributes(subject, kind):
    if issubclass(kind, Enum):
        yield from ((subject, f"{member.name}={member.value}") for member in kind)
        return
    for name, member in inspect.getmembers(kind):
        if not name.startswith("_") and not hasattr(BaseModel, name) and isinstance(member, property):
            yield subject, f".{name}"
    if issubclass(kind, Exception):
        yield subject, f"code={kind.code} exit_code={kind.exit_code}"
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if not field.name.startswith("_"):
            yield subject, f".{field.name}"
            yield from _handed_over(f"{subject}.{field.name}", field.type)


def _handed_over(subject, annotation):
    """A record that is handed to the caller is public, whether or not its class is exported."""
    for argument in typing.get_args(annotation):
        yield from _handed_over(subject, argument)
    if inspect.isclass(annotation) and annotation.__module__.startswith("vcsdd"):
        yield from _attributes(subject, annotation)


PARTS = (commands, entry_points, settings, python_names)
