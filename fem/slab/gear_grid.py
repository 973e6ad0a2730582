"""A grid of gear positions at which a reduced model is trained or checked."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from .galerkin import Basis
from .system import System

# Far from the gear, readings fade to nothing. Their peak counts as no less than this share of what
# the same load gives beside a sensor.
_PEAK_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class GearGrid:
    """Maps from displacements to the work of a unit gear at each position, and to the channels."""

    system: System
    tyres: scipy.sparse.csr_array
    channels: scipy.sparse.csr_array
    strains: int  # how many of the channels are strains

    def floor(self, ratios: np.ndarray) -> np.ndarray:
        """The least peak of each channel, per unit force and concrete modulus."""
        thickness = self.system.mesh.axes[2].edges[-1]
        # Plate theory's strain P/(E h²), and Westergaard's deflection P/(8 k l²).
        strain, deflection = 1 / thickness**2, 1 / (8 * math.sqrt(ratios[0] * thickness**3 / 12))
        is_strain = np.arange(self.channels.shape[0]) < self.strains
        return _PEAK_FLOOR * np.where(is_strain, strain, deflection)

    def peaks(self, ratios: np.ndarray, readings: np.ndarray) -> np.ndarray:
        """For `readings` (position, channel), the peak strain or deflection at that position."""
        result = np.maximum(np.abs(readings), self.floor(ratios))
        for kind in np.hsplit(result, [self.strains]):
            kind[:] = kind.max(axis=1, keepdims=True, initial=0)
        return result

    def error(self, ratios: np.ndarray, readings: np.ndarray, truth: np.ndarray) -> float:
        """The largest error as a share of the peak."""
        return float(np.max(np.abs(readings - truth) / self.peaks(ratios, truth)))

    def full_readings(self, ratios: np.ndarray) -> np.ndarray:
        """The full model's readings (position, channel), by reciprocity."""
        factor, count = self.system.factorise(ratios), self.channels.shape[0]
        blocks = np.array_split(np.arange(count), count // 64 + 1)  # bounds the memory
        return np.hstack([self.tyres @ factor.solve(self.channels[n].T.toarray()) for n in blocks])

    def enrich(self, basis: Basis, box: np.ndarray, tolerance: float) -> None:
        """Add corrections at random log ratios in `box`, until they no longer change readings."""
        random = np.random.default_rng(len(basis))
        centre = np.exp(box.mean(axis=0))
        factor = self.system.factorise(centre)
        # A gear that stands still is one load. Otherwise the sensors are the fewer, by reciprocity.
        stationary = self.tyres.shape[0] == 1
        sources, probes = (self.tyres, self.channels) if stationary else (self.channels, self.tyres)
        count = sources.shape[0]
        per_draw = 1 if stationary else 4
        # Every source must have had its turn since the last large correction.
        order, converged = random.permutation(count), 0
        loads, probed = basis.project(sources), basis.project(probes)
        while converged < count:
            # Half of the draws fall on the box's faces, where the errors are largest.
            normalised = random.uniform(-0.5, 1.5, (8, 3)).clip(0, 1)
            draws = np.exp(box[0] + (box[1] - box[0]) * normalised)
            picks = np.resize(order, (len(draws), per_draw))
            order = np.roll(order, -picks.size)
            amplitudes, peaks = [], []
            for ratios, pick in zip(draws, picks, strict=True):
                solution = basis.solve(ratios, loads)
                readings = probed.T @ solution
                peak = (
                    self.peaks(ratios, readings.T).T if stationary else self.peaks(ratios, readings)
                )
                amplitudes.append(solution[:, pick])
                peaks.append(peak[:, pick])
            carried = basis.forces(np.repeat(draws, per_draw, axis=0), np.hstack(amplitudes))
            residuals = sources[picks.ravel()].T.toarray() - carried
            corrections = factor.solve(residuals)
            change = np.max(abs(probes @ corrections) / np.hstack(peaks))
            old = len(basis)
            basis.extend(centre, residuals, corrections)
            loads = np.vstack([loads, basis.project(sources, old)])
            probed = np.vstack([probed, basis.project(probes, old)])
            negligible = change < tolerance or len(basis) == old
            converged = converged + picks.size if negligible else 0
