"""The extension's type stubs name what it has. `./run stubs` writes them again."""

import ast
import inspect
import re
from pathlib import Path

from gnuradio.amlss import amlss_python


def parameters(function):
    """From the signature that pybind11 puts first in a docstring."""
    signature = (function.__doc__ or "").partition("\n")[0].rpartition(" -> ")[0]
    return [name for name in re.findall(r"(?:\(|, )(\w+): ", signature) if name != "self"]


def bound(scope):
    for name, item in vars(scope).items():
        if name.startswith("_"):
            if name == "__init__" and re.match(r"__init__\(self:", item.__doc__):
                yield name, parameters(item)
        elif inspect.isclass(item):
            yield name, dict(bound(item))
        elif callable(item):
            yield name, parameters(item)


def declared(scope):
    for node in scope.body:
        name = getattr(node, "name", "_")
        if name.startswith("_") and name != "__init__":
            continue
        if isinstance(node, ast.ClassDef):
            yield name, dict(declared(node))
        elif not any(re.search("property|setter", ast.dump(d)) for d in node.decorator_list):
            arguments = node.args.posonlyargs + node.args.args + node.args.kwonlyargs
            yield name, [each.arg for each in arguments if each.arg != "self"]


def test_the_installed_stubs_match_the_extension():
    stubs = Path(amlss_python.__file__).with_name("amlss_python.pyi")
    actual = dict(bound(amlss_python))
    assert actual["separator_cc"]["__init__"][:2] == ["num_antennas", "num_sources"]
    assert dict(declared(ast.parse(stubs.read_text()))) == actual, "run ./run stubs"
