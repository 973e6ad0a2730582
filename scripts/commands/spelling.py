"""The library's keyword arguments, as they are typed on the command line."""

from collections.abc import Mapping
from typing import Any

# The options that are not simply named after their keyword.
_FLAGS = {
    "client": "--scheduler",
    "columns": "--column",
    "count": "-n",
    "histories": "--history",
    "inputs": "--input",
    "output": "-o",
    "parameters": "--parameter",
    "sensors": "--sensor",
    "values": "--set",
}
# Python takes these in SI. On the command line they carry a unit: its symbol, and its size.
_UNITS = {
    "offsets": ("mm", 1e-3),
    "radius": ("mm", 1e-3),
    "zero": ("s", 1.0),
    "event_threshold": ("ue", 1e-6),
}


def as_flag(name: str, example: Any) -> str:
    """The option for the keyword `name`, followed by `example` unless that is None.

    >>> as_flag("offsets", [0, 0.2])
    '--offsets "0,200 mm"'
    """
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if example is None or example is True:
        return flag
    items: Any = example if isinstance(example, list | tuple) else [example]
    if isinstance(example, Mapping):
        typed = ",".join(f"{key}={value}" for key, value in example.items())
    elif name in _UNITS:
        symbol, size = _UNITS[name]
        typed = ",".join(f"{item / size:g}" for item in items) + f" {symbol}"
    else:
        typed = ",".join(map(str, items))
    return f'{flag} "{typed}"' if set(typed) & set(" ()") else f"{flag} {typed}"
