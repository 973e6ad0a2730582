"""Where a back-calculation draws its lines. Pass your own to `backcalculate` as `thresholds`.

>>> Thresholds(fit=FitLimits(poor_rms=2.0)).screening.sensor_range
0.002
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Screening:
    """The checks on readings before they are fitted. Deflections are in m.

    Attributes
    ----------
    sensor_range
        The most that a geophone is made to read. A reading above it is flagged, but fitted.
    impossible
        A reading above this is a dead sensor's.
    spike
        So is a centre reading that is over range, and this many times its neighbour's.
    rise_factor, rise_margin
        So is one above this factor times a reading nearer the load, plus this margin.
    died_away, dip
        A basin that has fallen to the share `died_away` of its largest reading may go below zero
        by the share `dip`, as it does over shallow rock.
    repeat_margin, repeat_share
        Repeat drops should agree within this margin plus this share of the reading.
    stray
        One sensor that is off by this many times that tolerance makes a poor repeat by itself.
    nonlinear
        The change of deflection per unit load, between a station's load levels, that is flagged.
    """

    sensor_range: float = 2e-3
    impossible: float = 0.03
    spike: float = 20.0
    rise_factor: float = 1.25
    rise_margin: float = 1e-5
    died_away: float = 0.1
    dip: float = 0.03
    repeat_margin: float = 2e-6
    repeat_share: float = 0.01
    stray: float = 3.0
    nonlinear: float = 0.05


@dataclass(frozen=True)
class TraceScreening:
    """The checks on time histories. Deflections are in m.

    Attributes
    ----------
    least_swing, swing_over_step
        A trace is flat unless it swings by more than `least_swing`, and by more than
        `swing_over_step` times its largest step between samples.
    wander_over_noise, least_wander
        Before the load, a sensor moves if it travels this many times its noise, plus this.
    drift_share, least_drift
        It is dead if, at that speed, it would cover this share of its swing, plus this, while the
        pavement rings.
    """

    least_swing: float = 1e-7
    swing_over_step: float = 1.5
    wander_over_noise: float = 6.0
    least_wander: float = 3e-6
    drift_share: float = 0.1
    least_drift: float = 1e-5


@dataclass(frozen=True)
class FitLimits:
    """When a fit is flagged.

    Attributes
    ----------
    poor_rms
        The RMS misfit of a basin (%) above which its fit has failed.
    improbable
        A fit is also poor if the stated errors would give its misfit less often than this.
    loose_value, loose_range
        An unknown is not identifiable if its standard deviation is over this share of its value
        (on a logarithmic scale), or over this share of its range.
    """

    poor_rms: float = 3.0
    improbable: float = 1e-3
    loose_value: float = 0.3
    loose_range: float = 0.25


@dataclass(frozen=True)
class Sectioning:
    """How a road is cut into uniform sections.

    Attributes
    ----------
    least_stations, most_stations
        The length of a section, unless its construction ends sooner.
    significance
        The chance of cutting a road that is uniform.
    deflection_step
        Neighbours closer than this, in the logarithm of deflection, are one section.
    thickness_step, step_over_scatter
        Another construction begins where the logarithm of a thickness steps by this, and by this
        many times its scatter.
    """

    least_stations: int = 5
    most_stations: int = 200
    significance: float = 0.05
    deflection_step: float = 0.10
    thickness_step: float = 0.18
    step_over_scatter: float = 3.0


@dataclass(frozen=True)
class RockTest:
    """When a section is taken to lie on rock. Evidence is the fall in χ² that rock brings.

    Attributes
    ----------
    soil_thickness
        The least and the most subgrade (m) that is tried above rock.
    sensor_bias
        The share of each reading that is an error which does not average out.
    clear, doubtful
        The evidence that chance passes in 0.6% and in 5% of sections without rock.
    shallow, deep_factor
        Rock deeper than `shallow` (m) needs `deep_factor` times the clear evidence.
    clear_share, doubtful_share
        The most of the half-space's χ² that clear rock may leave, and doubtful rock in traces.
    inverted
        A subgrade this many times as stiff as the base above it is a sign of rock.
    wrong_model
        The χ² for each degree of freedom above which rock only makes up for another fault.
    short_array
        Sensors that stop short of this offset (m) cannot exclude rock.
    """

    soil_thickness: tuple[float, float] = (0.3, 15.0)
    sensor_bias: float = 0.01
    clear: float = 6.3
    doubtful: float = 2.7
    shallow: float = 6.0
    deep_factor: float = 4.0
    clear_share: float = 0.5
    doubtful_share: float = 0.8
    inverted: float = 2.0
    wrong_model: float = 4.0
    short_array: float = 1.5


@dataclass(frozen=True)
class OffsetTest:
    """When one geophone is suspected of standing at another offset than is stated.

    Attributes
    ----------
    least_rows, least_freedom
        The drops that the test needs, and the sensors beyond the number of unknowns.
    misfit
        The median χ² for each degree of freedom below which nothing is suspected.
    left_share
        The most of that χ² that may be left without the sensor.
    least_excess, steadiness
        The share by which it must read too much or too little, and in what share of the drops.
    """

    least_rows: int = 5
    least_freedom: int = 3
    misfit: float = 1.5
    left_share: float = 0.3
    least_excess: float = 0.03
    steadiness: float = 0.9


@dataclass(frozen=True)
class Thresholds:
    """Those of each step: `screening`, `traces`, `fit`, `sections`, `rock` and `offsets`."""

    screening: Screening = Screening()
    traces: TraceScreening = TraceScreening()
    fit: FitLimits = FitLimits()
    sections: Sectioning = Sectioning()
    rock: RockTest = RockTest()
    offsets: OffsetTest = OffsetTest()
