"""Feeds damaged track files and jobs to their readers. Run it with a Python that has bpy.

The only right outcomes are a sound result and a SplineToolsError. An input that has another is kept in
build/fuzz, and the exit status is 1.
"""

import argparse
import json
import random
import re
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(1, str(ROOT))

import splinetools as st  # noqa: E402
from splinetools.batch.binding import Scope, keys_of  # noqa: E402
from splinetools.batch.checking import check_files, check_steps, no_names  # noqa: E402
from splinetools.batch.job import read_job  # noqa: E402
from splinetools.batch.steps import STEPS  # noqa: E402
from splinetools.core.tracks import load_track  # noqa: E402
from splinetools.engine.commands import COMMANDS  # noqa: E402
from splinetools.engine.settings import REQUIRED, Choice, Column, Flag, Number, Setting, Vector  # noqa: E402

SAMPLES = ROOT / "tests" / "batch" / "version_1"
JOB = read_job(SAMPLES / "job.toml")
TOOLS = COMMANDS | STEPS
FINDINGS = ROOT / "build" / "fuzz"
SLOW_SECONDS = 2.0

TABLES = [
    "lat;lon;ele (ft);time\n45°16'24\"N;13,714;690;14:30:05\n45,274;13,715;;14:30:20\n45,2;13,7;7;14:31:00\n",
    'Title\n\n# x\ty\troll [deg]\twidth\n"1,000.5"\t2 m\t5\t3\n1,020.5\t9\t\t4\n1,050.0\t30\t-5\t4\n',
    "x,y,datetime\nm,m,\n0,0,2024-02-28 23:59:58\n0,0,2024-02-29 00:00:01\n5,1,2024-02-29T09:00:09+01:00\n",
    "0 0 0\n1 0 1\n1 1 2\n",
    "name,lat,N/S,lon,E/W,date,time,fix\n#1 a,3300.1,S,07000.1,W,4 Mar 2024,10:00:00,1\n"
    "b,0,N,0,E,4 Mar 2024,10:00:01,0\nc,3300.2,S,07000.3,W,4 Mar 2024,10:00:20,1\n",
    "PosX PosY PosZ UpX UpY UpZ t unit\n0 5 0 0 1 0 0 m\n9 5 1 0 0.8 0.6 1 m\n"
    "9 5 1.01 0 1 0 2 m\n20 6 1 0 1 0 3 m",
]
KML = """<kml><Placemark><name>Lap</name><gx:Track>
<when>2024-03-04T10:00:00Z</when><when>2024-03-04T10:00:09Z</when>
<gx:coord>7.1 45.1 300</gx:coord><gx:coord>7.101 45.1 301</gx:coord></gx:Track></Placemark>
<Placemark><LineString><coordinates>7.1,45.1,3 7.1,45.1001,4
7.1002,45.1001,4</coordinates></LineString></Placemark></kml>"""
GEOJSON = """{"type": "FeatureCollection", "features": [{"type": "Feature",
"properties": {"name": "Lap", "coordTimes": [[1, 5], [9, 12]]},
"geometry": {"type": "MultiLineString", "coordinates": [[[7.1, 45.1, 3], [7.1, 45.1001, 4]],
[[7.1002, 45.1001], [7.1004, 45.1002]]]}}, {"type": "Point", "coordinates": [7, 45]}]}"""
KML_AREAS = """<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document>
<Placemark><MultiGeometry><Polygon><outerBoundaryIs><LinearRing><coordinates>
7,45 7.001,45 7.001,45.001 7,45</coordinates></LinearRing></outerBoundaryIs></Polygon></MultiGeometry>
</Placemark><Placemark><gx:MultiTrack><gx:Track><gx:coord>7 45 1</gx:coord><gx:coord>7 45.01 1</gx:coord>
</gx:Track></gx:MultiTrack></Placemark></Document></kml>"""
KML_POINTS = """<kml><Folder><Placemark><TimeStamp><when>2024-03-04T10:00:00Z</when></TimeStamp>
<Point><coordinates>7,45,1</coordinates></Point></Placemark>
<Placemark><TimeStamp><when>2024-03-04T10:01:00Z</when></TimeStamp>
<Point><coordinates>7.01,45,2</coordinates></Point></Placemark></Folder></kml>"""
GEOJSON_AREAS = """{"type": "GeometryCollection", "geometries": [
{"type": "MultiPolygon", "coordinates": [[[[7, 45], [7.001, 45], [7.001, 45.001], [7, 45]]]]},
{"type": "Feature", "properties": {"coordinateProperties": {"times": ["10:00:00", "10:00:09"]}},
"geometry": {"type": "MultiPoint", "coordinates": [[7, 45, 1], [7.01, 45, 2]]}}]}"""
WORDS = [
    *("0", "-1", "0.5", "1e-320", "1e38", "1e308", "-1e308", "1e999", "nan", "inf"),
    *("9" * 30, "9" * 400, "9" * 5000, f'"{"é" * 300}"'),
    *("true", "null", "[]", "[[]]", "{}", "[null]", "[1, 2, 3]", "[[1, 2], 3]", '{"a": 1}', "{ a = 1 }"),
    *('""', '" "', '"Car"', '"Line"', '"Set"', '"{speed}"', '"{a}"', '"1e999 m"', '"nan"', '"~x/.."'),
    *("٣", "²", "\ufeff", "\0", "\\u0000", "\\ud800", "&amp;", "&#0;", "<!--", "<![CDATA[", "</trkseg>"),
    *("0000-00-00", "9999-12-31T23:59:59-23:59", "24:61:61", "1:2", "01/02/2024", "90°", "180", "lat", "z"),
    *",;\t\n\r\"'#=<>[]{}\\ .:-%",
]
_TOKEN = re.compile(r'"[^"\n]*"|[\w.+-]+|.', re.S)


def damaged(text: str, dice: random.Random) -> bytes:
    """With a few of its words or lines changed, and now and then its bytes."""
    for _ in range(dice.choice((0, 0, 1, 1, 1, 2, 3, 8))):
        parts = _TOKEN.findall(text) if dice.random() < 0.8 else text.splitlines(keepends=True)
        places = [
            index
            for index, part in enumerate(parts)
            if len(part) > 1 or part.isdigit() or dice.random() < 0.1
        ]
        if places:
            at = dice.choice(places)
            word, other = dice.choice(WORDS), parts[dice.choice(places)]
            parts[at] = dice.choice((word, word, word, other, other, "", parts[at] + word, parts[at] * 2))
        text = "".join(parts)
    data = bytearray(text.encode(dice.choice(("utf-8",) * 20 + ("utf-16", "utf-16-be", "cp1252")), "replace"))
    if data and dice.random() < 0.05:
        data[dice.randrange(len(data))] = dice.randrange(256)
    return bytes(data[: dice.randrange(len(data) + 1)] if dice.random() < 0.03 else data)


def odd_value(dice: random.Random) -> object:
    """One that TOML and JSON both read, so that it gets as far as a setting."""
    if dice.random() < 0.25:
        return [odd_value(dice) for _ in range(dice.randrange(5))]
    numbers = (0, 1, -1, 3, 0.5, 1e-320, 1e38, 1e308, 2**31, 2**63, 10**400, True, False)
    return dice.choice(numbers if dice.random() < 0.5 else (*WORDS, "Car", "Line", "Set", "{speed}", "2 km"))


def odd_step(dice: random.Random) -> dict[str, object]:
    """A step of any tool, with a few of its settings set at random."""
    if dice.random() < 0.3:
        step = dice.choice(JOB.steps)
        tool, values = step.tool, step.values
    else:
        tool = dice.choice(list(TOOLS))
        required = {key: each for key, each in keys_of(TOOLS[tool]).items() if each.default is REQUIRED}
        values = {key: sound_value(each, dice) for key, each in required.items()}
    keys = dice.choices(list(keys_of(TOOLS[tool]).items()), k=dice.choice((1, 1, 2, 5)))
    more = {key: sound_value(each, dice) if dice.random() < 0.5 else odd_value(dice) for key, each in keys}
    return {"tool": tool, **values, **more}


def sound_value(setting: Setting, dice: random.Random) -> object:
    """One of the right kind, so that the checks of settings against each other are reached."""
    match setting:
        case Column():
            return [sound_value(setting.item, dice) for _ in range(dice.randrange(4))]
        case Choice():
            return dice.choice(list(setting.options))
        case Flag():
            return dice.random() < 0.5
        case Number():
            return dice.choice((0, 1, 2, setting.min, setting.max))
        case Vector():
            return [1] * setting.size
    return dice.choice(("Car", "Line", "Set", f"{setting.name}.glb"))


def toml_job(dice: random.Random) -> str:
    lines = (f"{key} = {json.dumps(value)}" for key, value in odd_step(dice).items())
    return "\n".join([f"version = {dice.choice((1, 2))}", "[variables]", "speed = 3", "[[step]]", *lines])


def json_job(dice: random.Random) -> str:
    return json.dumps({"export_step": 2, "variables": {"speed": 3}, "step": [odd_step(dice)]})


def try_track(file: Path, dice: random.Random) -> None:
    columns = dice.choice((None,) * 6 + ({"x": 1, "y": 0}, {"time": "z"}, {"lat": 0, "lon": 1, "z": 4}))
    closed, simplify, up_axis = dice.random() < 0.5, dice.choice((0, 0.5)), dice.choice(("AUTO", "AUTO", "Y"))
    track = load_track(file, closed=closed, simplify=simplify, up_axis=up_axis, columns=columns)
    assert len(track.points) > 1
    for values in (track.points, track.widths, track.rolls, track.times, track.stops, track.ups):
        assert values is None or not np.isinf(values.astype(np.float32)).any()
    assert np.isfinite(track.points).all()


def try_job(file: Path, dice: random.Random) -> None:
    scope = Scope(read_job(file), {})
    check_steps(scope, dice.choice((None, None, no_names())))
    check_files(scope)


KINDS: dict[str, tuple[Callable[[random.Random], str], Callable[[Path, random.Random], None]]] = {
    "csv": (lambda dice: dice.choice([(SAMPLES / "track.csv").read_text(), *TABLES]), try_track),
    "gpx": (lambda _: (SAMPLES / "walk.gpx").read_text(encoding="utf-8"), try_track),
    "kml": (lambda dice: dice.choice((KML, KML_AREAS, KML_POINTS)), try_track),
    "geojson": (lambda dice: dice.choice((GEOJSON, GEOJSON_AREAS)), try_track),
    "toml": (toml_job, try_job),
    "json": (json_job, try_job),
}


def outcome(file: Path, dice: random.Random) -> str:
    """Whether it was read or refused, or else what went wrong and where."""
    start, result = time.process_time(), "read"
    try:
        KINDS[file.suffix[1:]][1](file, dice)
    except st.SplineToolsError:
        result = "refused"
    except Exception as error:
        ours = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(str(ROOT))
        ]
        return f"{type(error).__name__} in {Path(ours[-1].filename).name} {ours[-1].lineno}"
    return result if time.process_time() - start < SLOW_SECONDS else "slow"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    st.register()
    warnings.simplefilter("ignore", st.SplineToolsWarning)
    warnings.simplefilter("error", RuntimeWarning)
    FINDINGS.mkdir(parents=True, exist_ok=True)
    dice, counts, end = (
        random.Random(options.seed),
        Counter[tuple[str, str]](),
        time.monotonic() + options.seconds,
    )
    while time.monotonic() < end:
        for kind, (sample, _) in KINDS.items():
            file = FINDINGS / f"input.{kind}"
            file.write_bytes(damaged(sample(dice), dice))
            result = outcome(file, dice)
            counts[kind, result] += 1
            if result not in ("read", "refused") and counts[kind, result] == 1:
                file.replace(FINDINGS / f"{result}.{kind}")
    for (kind, result), count in sorted(counts.items()):
        print(f"{kind:8}{count:9,} {result}")
    return int(any(result not in ("read", "refused") for _, result in counts))


if __name__ == "__main__":
    sys.exit(main())
