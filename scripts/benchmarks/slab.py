"""The nine-panel slab and the paper's 6,512-case database, against CalculiX."""

import os
import shutil
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import jax
import numpy as np

from ...fem.slab import (
    B737_800,
    B737_800_PRESSURE,
    DeflectionPoint,
    Gauge,
    Joints,
    Panels,
    Slab,
    SlabParameters,
    SlabSensors,
    reduce_slab,
    slab_readings,
    solve_slab,
)
from .timing import Timing, cpu_seconds

SLAB = Slab(Panels((3, 3), length=5.0, width=2.5, thickness=0.3), Joints(width=0.01))
SENSORS = SlabSensors(
    gauges=tuple(
        Gauge(f"S{n + 6}", (n / 2, 1.2, 0.05), (n / 2 + 0.5, 1.2, 0.05)) for n in range(-5, 5)
    ),
    deflections=(DeflectionPoint("near", 0, 1.2), DeflectionPoint("far", 0, 1.31)),
)
NOMINAL = SlabParameters(40e9, 100e6, 100e6, B737_800_PRESSURE * B737_800[0].area, x=0.0, y=1.04)
# Table 1 of Buildings 2025, 15(6), 843.
MODULI = np.linspace(30e9, 60e9, 16), np.linspace(20e6, 200e6, 37), np.linspace(60e6, 160e6, 11)

# CalculiX gets the half x >= 0, graded towards the tyre, with lines along its print.
_LINES = (
    [0, 0.15, 0.305, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 2.51, 3.0, 3.7, 4.7, 6.0, 7.51],
    [-3.76, -2.3, -1.26, -1.25, -0.4, 0.35, 0.83, 1.04, 1.2, 1.25, 1.26, 1.31, 1.7, 2.5, 3.76],
    [-0.1, 0, 0.15, 0.3],  # the lowest layer is the bed
)
_FACE = [(0, 0), (2, 0), (2, 2), (0, 2)]
_SIDES = [(1, 0), (2, 1), (1, 2), (0, 1)]
# A C3D20's nodes in CalculiX's order, in half cells.
_BRICK = [
    (i, j, k)
    for ring, k in [(_FACE, 0), (_FACE, 2), (_SIDES, 0), (_SIDES, 2), (_FACE, 1)]
    for i, j in ring
]


def _with_moduli(moduli: np.ndarray | jax.Array) -> SlabParameters:
    return NOMINAL._replace(concrete_modulus=moduli[0], reaction=moduli[1], joint_modulus=moduli[2])


def database() -> np.ndarray:
    """All 6,512 cases from nothing: mesh, reduce, check, compile and evaluate."""
    jax.clear_caches()
    cases = np.array(list(product(*MODULI)))
    low, high = (_with_moduli(moduli) for moduli in cases[[0, -1]])
    model = reduce_slab(SLAB, B737_800, SENSORS, low, high)
    batch = jax.vmap(lambda moduli: slab_readings(model, _with_moduli(moduli)))
    with jax.enable_x64():
        return np.asarray(jax.jit(batch)(cases))


def calculix_deck() -> str:
    """The nominal case in C3D20R. It prints the displacements of the two deflection points."""
    x, y, z = (
        np.interp(np.arange(2 * len(lines) - 1) / 2, range(len(lines)), lines) for lines in _LINES
    )
    number: dict[tuple[int, int, int], int] = {}
    parts: dict[str, list[str]] = {"CONCRETE": [], "JOINT": [], "BED": []}
    loaded = []
    cells = product(*(range(0, len(points) - 1, 2) for points in (x, y, z)))
    for element, (i, j, k) in enumerate(cells, start=1):
        in_joint = min(x[i + 2] - x[i], y[j + 2] - y[j]) < 1.5 * SLAB.joints.width
        if in_joint and k == 0:
            continue
        nodes = [number.setdefault((i + a, j + b, k + c), len(number) + 1) for a, b, c in _BRICK]
        part = "BED" if k == 0 else "JOINT" if in_joint else "CONCRETE"
        parts[part].append(f"{_row(element, *nodes[:15])},\n{_row(*nodes[15:])}")
        if k + 3 == len(z) and x[i + 1] < 0.305 and abs(y[j + 1] - NOMINAL.y) < 0.21:
            loaded.append(_row(element, "P2", B737_800_PRESSURE))

    # The bed is a fully integrated layer that is stiff only vertically: a consistent Winkler bed.
    stiff = NOMINAL.reaction * -z[0]
    soft = 1e-9 * stiff
    watched = [number[0, int(np.argmin(abs(y - p.y))), len(z) - 1] for p in SENSORS.deflections]
    deck = ["*NODE", *(_row(n, x[i], y[j], z[k]) for (i, j, k), n in number.items())]
    for name, kind, elasticity in [
        ("CONCRETE", "C3D20R", f"\n{_row(NOMINAL.concrete_modulus, SLAB.panels.poisson)}"),
        ("JOINT", "C3D20R", f"\n{_row(NOMINAL.joint_modulus, SLAB.joints.poisson)}"),
        ("BED", "C3D20", f",TYPE=ORTHO\n{_row(soft, 0, soft, 0, 0, stiff, soft, soft)}\n{soft:g}"),
    ]:
        deck += [f"*ELEMENT,TYPE={kind},ELSET={name}", *parts[name], f"*MATERIAL,NAME={name}"]
        deck += [f"*ELASTIC{elasticity}", f"*SOLID SECTION,ELSET={name},MATERIAL={name}"]
    deck += ["*NSET,NSET=WATCHED", _row(*watched), "*BOUNDARY", _row(number[0, 0, 2], 2, 2)]
    for (i, _, k), n in number.items():
        if last_held := _last_held(i, k):
            deck.append(_row(n, 1, last_held))
    deck += ["*STEP", "*STATIC", "*DLOAD", *loaded, "*NODE PRINT,NSET=WATCHED", "U", "*END STEP"]
    return "\n".join(deck) + "\n"


def _last_held(i: int, k: int) -> int:
    """How many of x, y and z, in that order, are held at the node in column `i` and level `k`."""
    if k == 0:  # the bed is fixed below
        return 3
    if k == 1:  # and only moves vertically
        return 2
    return 1 if i == 0 else 0  # x = 0 is the plane of symmetry


def _row(*values: object) -> str:
    return ",".join(f"{value:.9g}" if isinstance(value, float) else str(value) for value in values)


def calculix(repeats: int = 5) -> tuple[float, int, np.ndarray]:
    """CalculiX's mean CPU time on one thread, its unknowns, and its deflections."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "slab.inp").write_text(calculix_deck())
        before, log = os.times(), ""
        for _ in range(repeats):
            log = subprocess.check_output(
                ["ccx", "slab"], cwd=folder, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
            )
        after = os.times()
        deflections = -np.loadtxt(Path(folder, "slab.dat"), skiprows=2)[:, 3]
    seconds = after.children_user + after.children_system
    seconds -= before.children_user + before.children_system
    return seconds / repeats, int(log.split("number of equations")[1].split()[0]), deflections


def run() -> list[Timing]:
    """Time one solve and the whole database, beside CalculiX if it is installed."""

    def solve() -> np.ndarray:
        return solve_slab(SLAB, B737_800, SENSORS, NOMINAL).readings

    cases = np.prod([len(values) for values in MODULI])
    jobs = [
        ("one full solve of nine panels", cpu_seconds(solve), 1),
        (f"{cases:,} slab cases, set-up included", cpu_seconds(database, 2, warm_up=False), cases),
    ]
    if not shutil.which("ccx"):
        return [Timing(job, seconds) for job, seconds, _ in jobs]
    each, unknowns, deflections = calculix()
    difference = np.max(np.abs(deflections / solve()[-2:] - 1))
    note = f"peer: half model, {unknowns:,} unknowns; deflections differ by {difference:.2%}"
    return [Timing(job, seconds, "CalculiX", float(n * each), note) for job, seconds, n in jobs]
