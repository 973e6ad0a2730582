"""A network as ONNX, for other programs."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np

from ...datasets.errors import InputError
from ...datasets.model.parameters import Parameter
from ...datasets.model.sensors import Sensor
from ...datasets.storage.files import PathLike, replacing
from .arithmetic import Arithmetic
from .forward import ForwardNetwork
from .inverse import Network
from .loading import load_network

_IR_VERSION = 8  # the one that goes with the operator set, so that older runtimes can read it


def require_onnx() -> None:
    """Raise, with the way to install it, unless the `onnx` extra is there."""
    if find_spec("onnx") is None:
        raise InputError('Exporting needs ONNX. Install it: pip install ".[onnx]"')


def export_onnx(network: Network | ForwardNetwork | PathLike, path: PathLike) -> None:
    """Write a network to `path` as ONNX, with its scaling, units and ranges. Needs `pavinv[onnx]`.

    Its one input, `inputs`, is (case, column) in float64. Its outputs are those of `estimate` or
    `predict`: `value`, `low` and `high` as (case, column), and `outside` as (case,). All numbers
    are in the units of their columns, such as µm, kN and MPa, which its metadata list in order.

    Parameters
    ----------
    network
        An inverse or a forward network, or its path.
    path
        The file to write.
    """
    require_onnx()
    from onnx import TensorProto, helper

    from .onnx_graph import OPSET, Graph, Tensor

    network = network if isinstance(network, Network | ForwardNetwork) else load_network(network)
    schema, forward = network.schema, isinstance(network, ForwardNetwork)
    inputs = _columns(network.columns)
    outputs = _columns(
        schema.sensors if isinstance(network, ForwardNetwork) else network.task.targets
    )

    graph = Graph()
    (size, zero), arithmetic = _scales(inputs), Arithmetic(graph, graph.run)
    *numbers, outside = network.compute((Tensor(graph, "inputs") - zero) * size, arithmetic)
    (size, zero), ends = _scales(outputs), ("value", "low", "high")
    for name, tensor in zip(ends, numbers, strict=True):
        graph.node("Add", tensor / size, zero, name=name)
    graph.node("Identity", outside, name="outside")

    port, double = helper.make_tensor_value_info, TensorProto.DOUBLE
    results = [port(name, double, ["case", len(outputs)]) for name in ends]
    results.append(port("outside", TensorProto.BOOL, ["case"]))
    given = [port("inputs", double, ["case", len(inputs)])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "pavinv", given, results, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=_IR_VERSION,
        producer_name="pavinv",
        producer_version=version("pavinv"),
    )
    described = {
        "inputs": [_describe(*column) for column in inputs],
        "outputs": [_describe(*column) for column in outputs],
        "held": {p.column: p.unit.from_si(p.value) for p in network.held},
        "facts": schema.facts,
        "settings": network.settings,
    }
    metadata = {key: json.dumps(content) for key, content in described.items()}
    helper.set_model_props(model, {"direction": "forward" if forward else "inverse"} | metadata)
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())


Column = tuple[Parameter | Sensor, float | None]


def _columns(members: Sequence[Parameter | Sensor]) -> list[Column]:
    """Each member, and for a trace each of its times (s)."""
    return [
        (member, time)
        for member in members
        for time in (member.times if isinstance(member, Sensor) and member.times else [None])
    ]


def _scales(columns: Sequence[Column]) -> np.ndarray:
    """The sizes of the columns' units, and their zero points."""
    return np.array([(member.unit.size, member.unit.zero) for member, _ in columns]).T


def _describe(member: Parameter | Sensor, time: float | None) -> dict[str, Any]:
    described: dict[str, Any] = {"column": member.column, "unit": member.unit.symbol}
    if time is not None:
        described["time_ms"] = 1000 * time
    if isinstance(member, Parameter) and member.bounds:
        described["min"], described["max"] = map(member.unit.from_si, member.bounds)
    return described
