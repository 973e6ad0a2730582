"""One small synthetic survey, written out in each machine's format."""

import io
import json
import struct
import zipfile

import numpy as np

STATIONS = [1200.0, 1250.0]
OFFSETS_MM = [-300, 0, 300, 900]
LOADS_KN = np.array([40.0, 52.5, 41.5, 54.0])
DEFLECTIONS_UM = np.array(
    [
        [301.2, 412.5, 305.8, 151.3],
        [395.4, 541.7, 401.1, 198.6],
        [255.9, 362.3, 259.4, 133.2],
        [333.6, 471.8, 337.5, 173.4],
    ]
)
COLUMNS = ["d-300_um", "d0_um", "d300_um", "d900_um"]
AREA = np.pi * 0.15**2
KIP, MIL, FOOT, PSI = 4.4482216, 25.4, 0.3048, 6.8947573  # in kN, µm, m and kPa
TIME = np.arange(60) * 1e-3
PULSE = np.where((TIME > 0.005) & (TIME < 0.035), np.sin(np.pi * (TIME - 0.005) / 0.03) ** 2, 0)
# A 30 ms sin² pulse is above 5% of its peak for this long.
PULSE_TIME_MS = 25.693


def drops(station):
    """The number, load and deflections of each drop at the station with this index."""
    return [(n + 1, LOADS_KN[2 * station + n], DEFLECTIONS_UM[2 * station + n]) for n in (0, 1)]


def joined(values, style, separator=","):
    return separator.join(format(value, style) for value in values)


def f25(us=False):
    inch, mil, psi, flag = (25.4, MIL, PSI, 1) if us else (1, 1, 1, 0)
    lines = [
        '5001,25.80,1,40, 3, 1,"Synthetic"',
        f'5002,"{"25USN" if us else "25SIN"}   ","0000-000","0000-000"',
        f'5010,{flag},0,{flag},0,{flag},{flag},0,3,1,{flag},{flag},{flag},0,0,1,0,0,0,0,0,1,"MDB"',
        f"5020,{joined(np.array([150, *OFFSETS_MM]) / inch, '8.4f')},N0    ,N0    ",
        f"5021,{300 / inch:8.4f},0,0,0,0,N0    ,N0    ",
        "5029,       2,       4,     100,     400",
        "5301,0,1,3,3,   9.999,1,1,NA      ,2024,05,03,11,00",
        '5044,"  "',
    ]
    for index, station in enumerate(STATIONS):
        lines += [
            "5280,0,100000.0, 52.1000000,  -4.2000000,  00.3, 2, 9,   0,  0",
            f"5301,0,1,3,3,{station / 1000:8.3f},1,1,R1      ,2024,05,03,09,{index:02}",
            '5302,0,1,8,0,0,0,0,0,"patch, old"',
            "5303,1,N0   , 68.0, 59.0" if us else "5303,0,N0   , 20.0, 15.0",
            '7901,"a remark"',
        ]
        for number, load, basin in drops(index):
            lines.append(f"{number:4},{load / AREA / psi:8.2f},{joined(basin / mil, '8.3f')}")
    return "\n".join(lines) + "\n"


def jils_peaks(first_line="M5"):
    lines = [first_line, "Date-Time:  5/3/2024  9:00:00", "Sensors: 1,  2,  3,  4", "Comments: "]
    for index, station in enumerate(STATIONS):
        for _, load, basin in drops(index):
            readings = joined([load / KIP, *basin / MIL], "7.3f", " ")
            lines.append(f"{index + 1} 1 {station / FOOT:.3f} 1 {readings}  68.0")
        lines += [
            f"Drop Sequence Completed Time: 09:{index:02}    Air Temp (F): 59.0",
            "GPS: Quality : Fix   Latitude = 52 deg6.000  N   Longitude = 4 deg12.000   W",
            "Note: ",
        ]
    return "\n".join(lines) + "\n"


def jils_histories():
    lines = ["Date-Time:  5-3-2024  9:00:00", "Sensors: a  b  c  d", "Comments: "]
    for index, station in enumerate(STATIONS):
        lines.append(f"Station: {index + 1}  Lane: 1  Milepost: {station / FOOT:.3f}")
        for number, load, basin in drops(index):
            lines += [
                f"Drop # {number}  Desired peak force: 9000.000",
                "Time Force Disp1 Disp2 Disp3 Disp4",
                f"Impact: 0    Number_of_samples: {len(TIME)}",
            ]
            peaks = np.array([load / KIP, *-basin / MIL])
            lines += [
                joined([1e3 * t, *p * peaks], ".4f", " ") for t, p in zip(TIME, PULSE, strict=True)
            ]
    return "\n".join(lines) + "\n"


def primax():
    lines = [
        "(c) ROAD SYSTEM 2016, Metric",
        "$1",
        "Date [dd/mm/yy]:.......\t03/05/24",
        "Load plate radius [mm].\t150",
        "Radial offset [cm].....\t" + joined(np.array(OFFSETS_MM) / 10, "g", "\t"),
    ]
    for index, station in enumerate(STATIONS):
        lines += [
            "_" * 40,
            "$2",
            f"Chainage[m]............\t{station:g}",
            "Position of Drop:\tLongitude: 4°12'0.0\"W\tLatitude: 52°6'0.0\"N\tAltitude: 0.0 m",
            "$3",
            f"Sequence: 1/1\tNo. of drops: 2\tFallheight: 0\tTime: 09:{index:02}",
            "",
            "Drop\tD(1)\tD(2)\tD(3)\tD(4)\tkPa\tkN\tAir\tSur.\tMan.\tPulse time",
        ]
        for number, load, basin in drops(index):
            values = joined([*basin, 0, load, 15, 20, 0], ".1f", "\t")
            lines.append(f"{number}\t{values}\t{PULSE_TIME_MS}")
    return "\n".join(lines) + "\n"


def pddx():
    lines = [
        "[Pavement Deflection Data Exchange File]",
        "PDDXVersionNumber = 1.0",
        "DelimiterSymbol = ,",
        "DecimalSymbol = .",
        "[Units]",
        "LoadPlateRadiusUnits = millimeter",
        "LoadUnits = kilo-Newton",
        "DeflectionUnits = micron",
        "TemperatureUnits = Celsius",
        "SensorLocationUnits = millimeter",
        "TestLocationUnits = meter,meter,meter",
        "[Operations Information]",
        "StartDate = 03-May-2024",
        "[Device Configuration]",
        "LoadPlateRadius = 150",
        "NumberOfDeflectionSensors = 4",
        "DeflectionSensorXAxisDistances = " + joined(OFFSETS_MM, "d", ", "),
        "TemperatureSensorUse = air,surface",
    ]
    for index, station in enumerate(STATIONS):
        lines += [
            f"[Test Location {index + 1}]",
            f"TestLocation = {station},0,0",
            "GPSLocation = 52.1,-4.2,0",
            "TestTemperatures = 15.0,20.0",
            f"TestTime = 09:{index:02}",
            "NumberOfDrops = 2",
        ]
        lines += [
            f"DropData_{n} = {joined([load, *basin], '.2f')}" for n, load, basin in drops(index)
        ]
    return "\n".join(lines) + "\n"


def kuab():
    lines = [
        "IKUAB FWD FILE    : synthetic.fwd",
        "IDate Created     : 03-05-2024",
        "IPlate Radius     : 15.0 (cm)",
        f"ISensor Distance  : {joined(np.array(OFFSETS_MM) / 10, '.1f', ' ')} (cm)",
        "JDistance Imp Load D0 D1 D2 D3 Air Pave Latitude Longitude Time",
        "J m Num kN µm µm µm µm °C °C",
    ]
    for index, station in enumerate(STATIONS):
        for number, load, basin in drops(index):
            values = joined([load, *basin, 15, 20], ".1f", " ")
            lines.append(f"D {station:g} {number} {values} 5206.0000 -0412.0000 09:{index:02}")
    return "\n".join(lines) + "\n"


def heavydyn(change=lambda project: None):
    points, members = [], {}
    for index, station in enumerate(STATIONS):
        point = {"ID": f"P{index}", "Chainage": station, "Date": f"2024-05-03T09:{index:02}"}
        point |= {"Tair": 15, "Tsurf": 20, "Tman": 0, "Latitude": 52.1, "Longitude": -4.2}
        peaks, raw = [], bytes(40) + struct.pack("<3i", len(TIME), 2, 4)
        for number, load, basin in drops(index):
            peak = {"Number": number, "Load": 1e3 * load, "PulseTime": PULSE_TIME_MS / 1e3}
            peaks.append(peak | {"Deflections": list(1e-6 * basin)})
            raw += struct.pack("<i", len(TIME)) + (1e3 * load * PULSE).astype("<f4").tobytes()
            raw += struct.pack("<2i", 4, len(TIME))
            raw += np.outer(1e-6 * basin, PULSE).astype("<f4").tobytes()
        points.append({"Point": point, "Drops": peaks})
        members[f"Rawdata\\P{index}"] = raw
    project = {
        "Calibrations": {"Dplate": 0.3, "SensorsPosition": [x / 1000 for x in OFFSETS_MM]},
        "ParamsAcqu": {"FreqAcqu": 1000.0},
        "PVs": [{"PV": {"Name": "synthetic"}, "Points": points}],
    }
    change(project)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in {"database.json": json.dumps(project), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def table():
    lines = ["station_m,drop,load_kn,radius_mm," + ",".join(COLUMNS)]
    for index, station in enumerate(STATIONS):
        for number, load, basin in drops(index):
            lines.append(f"{station:g},{number},{load},150,{joined(basin, '.1f')}")
    return "\n".join(lines) + "\n"


JILS_OPTIONS = {"offsets": np.array(OFFSETS_MM) / 1000, "radius": 0.15}
# For each format, the file's content and the options that it needs.
SURVEYS = {
    "f25": (f25().encode(), {}),
    "f25-us": (f25(us=True).encode(), {}),
    "jils-peaks": (jils_peaks().encode(), JILS_OPTIONS),
    "jils-histories": (jils_histories().encode(), JILS_OPTIONS),
    "primax": (primax().encode(), {}),
    "pddx": (pddx().encode(), {}),
    "kuab": (kuab().encode(), {}),
    "heavydyn": (heavydyn(), {}),
    "table": (table().encode(), {}),
}

# A synthetic log: two loads, a second each, on three gratings that are sampled at 20 Hz.
LOG_TIME = np.arange(200) / 20
REST_NM = np.array([1530.0, 1540.0, 1550.0])
EVENTS_UE = np.array([[100.0, -60.0, 20.0], [-40.0, 150.0, 80.0]])
_BUMPS = np.cos(np.pi * np.clip(LOG_TIME[:, None] - [3, 7], -0.5, 0.5)) ** 2
WAVELENGTHS = REST_NM * (1 + 0.78e-6 * _BUMPS @ EVENTS_UE)


def stamp(seconds):
    """The time of day, for a log that starts five seconds before midnight."""
    return f"23:59:{55 + seconds:06.3f}" if seconds < 5 else f"00:00:{seconds - 5:06.3f}"


def log(layout, peaks=WAVELENGTHS):
    header, lead = {
        "enlight": (
            "6\nCulture: en-GB\nTimestamp Format: Full\nCH 1 Configuration:\n\tGain: 0\n"
            "Timestamp\t# CH 1\t# CH 2\t# CH 3\n",
            lambda row, t: f"03/05/2024 {stamp(t)}\t1\t0\t{len(peaks[row]) - 1}",
        ),
        "enlight-rows": ("", lambda row, t: f"{t:.3f}\t1\t0\t{len(peaks[row]) - 1}"),
        "enlight-sensors": (
            "3\nCulture: en-GB\nTimestamp\tBend\tFBG_A1\tFBG_A2\tFBG_A3\n",
            lambda row, t: f"03/05/2024 {stamp(t)}\t0.25",
        ),
        "braggmeter": (
            "Samples per Second\t20\nUTC Date\tUTC Time\tSample\t"
            + "\t".join(f"CH0S00{n + 1} ({rest:.3f} ; x)" for n, rest in enumerate(REST_NM))
            + "\n",
            lambda row, t: f"03-05-2024\t{stamp(t)[:8]}\t{row + 1:05}",
        ),
        "columns": (
            "Timestamp\tTime [s]\t" + "".join(f"WL {n}[nm]\t" for n in range(1, 9)) + "\n",
            lambda row, t: f"2024-05-03T{stamp(t)[:8]}Z\t{1500 + int(t):.5f}",
        ),
    }[layout]
    rows = (f"{lead(row, t)}\t" + joined(peaks[row], ".6f", "\t") for row, t in enumerate(LOG_TIME))
    return header + "\n".join(rows) + "\n"


LAYOUTS = ["enlight", "enlight-rows", "enlight-sensors", "braggmeter", "columns"]
