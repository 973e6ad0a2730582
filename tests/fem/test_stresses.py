import jax
import numpy as np
import pytest
import skfem
from numpy.testing import assert_allclose

from pavinv.fem import (
    Layer,
    Point,
    Wheel,
    plan_response,
    plan_static,
    static_deflection,
    static_response,
)
from pavinv.fem.axisymmetric import plan_basin
from pavinv.fem.axisymmetric.mesh import build_mesh
from pavinv.fem.axisymmetric.static import linear_displacement
from pavinv.fem.axisymmetric.stiffness import Stiffness

pytestmark = pytest.mark.usefixtures("float64")
compiled = jax.jit(static_response)
FORCE, RADIUS = 40e3, 0.15
PRESSURE = FORCE / (np.pi * RADIUS**2)
PLATE = [Wheel(RADIUS)]


def respond(layers, points, wheels=PLATE * 2, forces=(FORCE / 2, FORCE / 2)):
    """The response, from a plan padded to one shape so that the tests share their compiling."""
    rim = Point(wheels[0].x + wheels[0].radius, wheels[0].y)
    plan = plan_response(wheels, points + [rim] * (20 - len(points)))
    plan = plan._replace(**{key: np.resize(getattr(plan, key), 20) for key in plan._fields[-3:]})
    found = compiled(layers, np.array(forces), plan)
    return jax.tree.map(lambda values: np.asarray(values)[: len(points)], found)


def uniform(poisson):
    return [Layer(1e8, poisson, 0.1), Layer(1e8, poisson, 0.4), Layer(1e8, poisson)]


@pytest.mark.parametrize(
    ("thickness", "moduli", "poisson", "expected"),
    [
        ((0.30, 0.40), (3500, 350, 100), (0.35, 0.40, 0.45), (68.92, -112.59)),
        ((0.05, 0.15), (2000, 200, 40), (0.35, 0.40, 0.45), (451.31, -2734.41)),
        ((0.25, 0.15), (35000, 400, 80), (0.15, 0.35, 0.45), (20.27, -67.23)),
    ],
)
def test_critical_strains_match_dense_integration(thickness, moduli, poisson, expected):
    # OpenPave agrees with these to 0.07%. The tolerance is their last digit.
    layers = list(map(Layer, [1e6 * each for each in moduli], poisson, (*thickness, None)))
    strain = 1e6 * respond(layers, [Point(layer=0, share=1), Point(layer=2)]).strain
    assert_allclose([strain[0, 0], strain[1, 2]], expected, rtol=2e-5, atol=0.006)


@pytest.mark.parametrize("poisson", [0.25, 0.5])
def test_a_uniform_stack_follows_boussinesq_from_the_surface_down(poisson):
    z = np.array([0, 1e-6, 1e-4, 1e-3, 0.01, 0.1, 0.1001, 0.3, 1.0, 5.0])
    found = respond(uniform(poisson), [Point(depth=depth) for depth in z])
    slant = np.hypot(z, RADIUS)
    vertical = -PRESSURE * (1 - (z / slant) ** 3)
    radial = -PRESSURE / 2 * (1 + 2 * poisson - 2 * (1 + poisson) * z / slant + (z / slant) ** 3)
    sink = (1 + poisson) * PRESSURE / 1e8 * (RADIUS**2 / slant + (1 - 2 * poisson) * (slant - z))
    assert_allclose(found.stress[:, 2], vertical, rtol=1e-5)
    assert_allclose(found.stress[:, 0], radial, rtol=1e-5, atol=1e-6 * PRESSURE)
    assert_allclose(found.displacement[:, 2], sink, rtol=1e-5, atol=1e-9)


def test_surface_stresses_jump_at_the_rim_of_the_load():
    r = np.array([0.05, 0.14, 0.146, 0.154, 0.16, 0.3, 1.0, 4.0])
    found = respond(uniform(0.3), [Point(x) for x in r])
    inside, ring = r < RADIUS, 0.2 * (RADIUS / r) ** 2
    expected = np.where(inside, np.array([[-0.8], [-0.8], [-1]]), [ring, -ring, 0 * r])
    assert_allclose(found.stress[:, :3].T / PRESSURE, expected, atol=1e-6)


def test_several_wheels_match_a_sum_of_boussinesq_point_loads():
    wheels, forces = [Wheel(0.1, -0.2, 0.05), Wheel(0.15, 0.1, 0.3)], np.array([20e3, 35e3])
    places = np.array([[0, 0, 0.2], [0.1, 0.15, 0.05], [-0.25, 0.1, 0.03], [1.5, -0.7, 0.6]])
    found = respond(uniform(0.3), [Point(*place) for place in places], wheels, forces)

    share, weight = np.polynomial.legendre.leggauss(60)
    share, angle = (share[:, None] + 1) / 2, np.arange(180) * np.pi / 90
    stress, motion = np.zeros((4, 6)), np.zeros((4, 3))
    for wheel, force in zip(wheels, forces, strict=True):
        load = force * weight[:, None] * share / 180 / (2 * np.pi)
        for row, (x, y, z) in enumerate(places):
            x = x - wheel.x - wheel.radius * share * np.cos(angle)
            y = y - wheel.y - wheel.radius * share * np.sin(angle)
            r, far = np.hypot(x, y), np.sqrt(x * x + y * y + z * z)
            cos, sin = x / r, y / r
            radial = 0.4 / (far * (far + z)) - 3 * r * r * z / far**5
            hoop = 0.4 * (z / far**3 - 1 / (far * (far + z)))
            down = -3 * z * z / far**5
            plane = [radial * cos**2 + hoop * sin**2, radial * sin**2 + hoop * cos**2]
            tensor = [*plane, down * z, (radial - hoop) * sin * cos, down * x, down * y]
            out = z / far**3 - 0.4 / (far * (far + z))
            vector = [out * x, out * y, z * z / far**3 + 1.4 / far]
            stress[row] += (load * np.array(tensor)).sum(axis=(1, 2))
            motion[row] += (load * np.array(vector)).sum(axis=(1, 2)) * 1.3 / 1e8
    assert_allclose(found.stress, stress, rtol=1e-4, atol=1)
    assert_allclose(found.displacement, motion, rtol=1e-4, atol=1e-10)
    strain = (1.3 * stress - 0.3 * np.outer(stress[:, :3].sum(axis=1), [1, 1, 1, 0, 0, 0])) / 1e8
    assert_allclose(found.strain, strain, rtol=1e-4, atol=2e-8)


def finite_elements(layers):
    """Axisymmetric quadratic elements, each layer meshed apart and tied to the next by its nodes.

    Returns a function of (layer, r, z) that gives u_r, u_z, ε_rr and ε_zz.
    """
    from scipy import sparse

    radii = np.r_[np.linspace(0, 0.3, 21), np.geomspace(0.3, 150, 50)[1:]]
    tops = np.cumsum([0] + [layer.thickness for layer in layers])
    element = skfem.ElementVector(skfem.ElementQuad2())
    bases, blocks = [], []
    for top, layer in zip(tops, layers, strict=False):
        grading = np.sin(np.linspace(0, np.pi / 2, 17)) ** 2
        depths = top + layer.thickness * (grading**1.5 if layer.thickness > 1 else grading)
        bases.append(skfem.Basis(skfem.MeshQuad.init_tensor(radii, depths), element, intorder=4))
        mu = layer.modulus / (2 + 2 * layer.poisson)
        lame = 2 * mu * layer.poisson / (1 - 2 * layer.poisson)

        def energy(u, v, w, mu=mu, lame=lame):
            r = w.x[0]
            a, b = ([f.grad[0, 0], f[0] / r, f.grad[1, 1]] for f in (u, v))
            shear = (u.grad[0, 1] + u.grad[1, 0]) * (v.grad[0, 1] + v.grad[1, 0])
            direct = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
            return r * (lame * sum(a) * sum(b) + 2 * mu * direct + mu * shear)

        blocks.append(skfem.BilinearForm(energy).assemble(bases[-1]))

    starts = np.cumsum([0] + [basis.N for basis in bases])
    r, z = np.hstack([basis.doflocs for basis in bases])
    owner = np.repeat(np.arange(len(layers)), np.diff(starts))
    radial = np.concatenate([np.isin(np.arange(b.N), b.split_indices()[0]) for b in bases])
    # Nodes that coincide share their unknowns, but for the radial one of a layer that slips.
    slips = np.array([layer.bond is not None for layer in layers])[owner]
    sliding = radial & slips & np.isclose(z, tops[owner + 1])
    keys = np.c_[r.round(9), z.round(9), radial, sliding]
    shared = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    tie = sparse.csr_matrix((np.ones(len(r)), (np.arange(len(r)), shared)))
    held = (np.isclose(z, tops[-1]) & ~sliding) | (radial & (r == 0))

    mesh = bases[0].mesh
    loaded = mesh.facets_satisfying(lambda x: (x[1] == 0) & (x[0] < RADIUS))
    tyre = skfem.FacetBasis(mesh, element, facets=loaded)
    load = np.zeros(len(r))
    load[: starts[1]] = skfem.LinearForm(lambda v, w: PRESSURE * v[1] * w.x[0]).assemble(tyre)
    stiffness = sparse.block_diag(blocks)
    for i in (i for i, layer in enumerate(layers) if layer.bond):
        # A shear spring acts on the radial slip between the nodes of the two faces.
        faces = (radial & (owner == side) & np.isclose(z, tops[i + 1]) for side in (i, i + 1))
        upper, lower = (nodes[np.argsort(r[nodes])] for nodes in map(np.flatnonzero, faces))
        every = sparse.identity(len(r), format="csr")
        slip, own = every[upper] - every[lower], upper - starts[i]
        bottom = bases[i].mesh.facets_satisfying(lambda x, i=i: np.isclose(x[1], tops[i + 1]))
        face = skfem.FacetBasis(bases[i].mesh, element, facets=bottom)
        overlap = skfem.BilinearForm(lambda u, v, w: u[0] * v[0] * w.x[0]).assemble(face)
        stiffness = stiffness + layers[i].bond * slip.T @ overlap[own][:, own] @ slip
    matrix = (tie.T @ stiffness @ tie).tocsr()
    motion = tie @ skfem.solve(*skfem.condense(matrix, tie.T @ load, D=np.unique(shared[held])))

    def at(layer, r, z, step=1e-5):
        z = np.clip(z, tops[layer] + 1.01 * step, tops[layer + 1] - 1.01 * step)
        probes = np.array([[r, r + step, r - step, r, r], [z, z, z, z + step, z - step]])
        own = motion[starts[layer] : starts[layer + 1]]
        u, w = (basis.probes(probes) @ part for part, basis in bases[layer].split(own))
        return u[0], w[0], (u[1] - u[2]) / (2 * step), (w[3] - w[4]) / (2 * step)

    return at


@pytest.mark.parametrize("bonds", [(0.0, None, None), (None, 0.0, 0.0), (2e9, 2e8, None)])
def test_slipping_and_partly_bonded_interfaces_match_finite_elements(bonds):
    sizes = [(3e9, 0.35, 0.15), (2.5e8, 0.35, 0.3), (8e7, 0.4, 2.0)]
    layers = [Layer(*size, bond=bond) for size, bond in zip(sizes, bonds, strict=True)]
    at = finite_elements(layers)
    levels = [(0, 0, 0), (0, 1, 0.15), (1, 0, 0.15), (1, 0.5, 0.3), (1, 1, 0.45), (2, 0, 0.45)]
    places = [(r, *level) for level in levels for r in (0.003, 0.078, 0.243)]
    found = respond(layers, [Point(r, layer=i, share=share) for r, i, share, _ in places])
    found = np.c_[found.displacement[:, ::2], found.strain[:, :3:2]]
    expected = np.array([at(i, r, z) for r, i, _, z in places])
    errors = np.abs(found - expected).max(axis=0) / np.abs(expected).max(axis=0)
    assert (errors < [5e-4, 2e-4, 3e-3, 3e-3]).all()

    offsets = [0.003, 0.3, 0.9, 1.8]
    basin = jax.jit(static_deflection)(layers, FORCE, plan_static(RADIUS, offsets))
    assert_allclose(basin, [at(0, r, 0)[1] for r in offsets], rtol=2e-4, atol=2e-8)

    # The stress-dependent solver's own mesh, with no help from layered theory.
    plan = plan_basin(RADIUS, offsets)
    mesh = build_mesh(layers, plan.plate)
    moduli, load = np.array(sizes)[:, 0], mesh.surface_load(FORCE * mesh.rings.pressure)
    meshed = mesh.deflection(linear_displacement(Stiffness(mesh), moduli, load), plan.sensors)
    assert_allclose(meshed, [at(0, r, 0)[1] for r in offsets], atol=2e-3 * basin[0])


def test_a_depth_on_an_interface_is_below_it_and_rock_has_no_answer():
    layers = [Layer(3e9, 0.35, 0.1, bond=0.0), Layer(3e8, 0.35, 0.2), Layer(8e7, 0.4, 1.0)]
    points = [Point(depth=0.3), Point(layer=2), Point(layer=1, share=1)]
    points += [Point(depth=1.3), Point(depth=1.31), Point(layer=3)]
    found = respond(layers, points)
    assert_allclose(found.strain[0], found.strain[1], atol=1e-12)
    assert_allclose(found.stress[1, 2], found.stress[2, 2], rtol=1e-8)
    assert found.strain[1, 2] < 1.5 * found.strain[2, 2] < 0
    assert_allclose(found.displacement[3], 0, atol=1e-12)
    assert np.isnan(found.stress[4:]).all()


def test_gradients_match_finite_differences():
    plan = plan_response(PLATE, [Point(0.1, layer=0, share=1), Point(0.1, depth=0.4)])

    def strains(logs):
        modulus, thickness, bond = jax.numpy.exp(logs)
        layers = [Layer(modulus, 0.35, thickness, bond=bond), Layer(1e8, 0.4)]
        return 1e6 * static_response(layers, FORCE, plan).strain[:, :3].sum()

    logs = np.log([3e9, 0.15, 1e9])
    both = jax.jit(jax.value_and_grad(strains))
    expected = [(both(logs + step)[0] - both(logs - step)[0]) / 2e-4 for step in 1e-4 * np.eye(3)]
    assert_allclose(both(logs)[1], expected, rtol=1e-5)


@pytest.mark.parametrize("point", [Point(depth=-1), Point(depth=1, layer=0), Point(share=1)])
def test_a_point_must_be_placed_in_one_way(point):
    with pytest.raises(ValueError, match="needs a depth"):
        plan_response(PLATE, [point])
