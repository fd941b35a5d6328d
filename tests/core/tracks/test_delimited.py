import math

import numpy as np
import pytest

from splinetools.core.errors import SplineToolsError, SplineToolsWarning
from splinetools.core.tracks import MAX_POINTS

pytestmark = pytest.mark.filterwarnings("error")

POINTS = [[0, 0.5, 0], [1234.5, -2.25, 1], [3, 4, -0.125]]
CLEAN = "x,y,z\n0,0.5,0\n1234.5,-2.25,1\n3,4,-0.125\n"
ROWS = CLEAN.partition("\n")[2]


def continental(text, delimiter):
    return text.replace(",", delimiter).replace(".", ",")


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "comma and space": CLEAN.replace(",", ", "),
    "decimal commas": continental(CLEAN, ";"),
    "decimal commas and tabs": continental(CLEAN, "\t"),
    "decimal commas and spaces, no header": continental(ROWS, " "),
    "quoted decimal commas": 'x,y,z\n0,"0,5",0\n"1234,5","-2,25",1\n3,4,"-0,125"',
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "continental thousands": continental(CLEAN, ";").replace("1234", "1.234"),
    "spaced thousands": continental(CLEAN, ";").replace("1234", "1\u202f234"),
    "typeset minus": CLEAN.replace("-", "\u2212"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": f"Nürburgring\n{CLEAN}".encode("cp1252"),
    "UTF-32": CLEAN.encode("utf-32"),
    "zeros at the end": CLEAN + "\0" * 600,
    "code fence": f"```csv\n{CLEAN}```",
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "comments and empty rows": "# x and y are map axes\n" + CLEAN.replace("\n", "\n\n,,\n# note, 1, 2\n"),
    "comment after a row": ROWS.replace("\n", " # a bend\n"),
    "title": f"Lap 3,,\nExported,2024,5\n\n{CLEAN}",
    "title and no header": f"Lap 3 of 12\n{ROWS}",
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "no header": ROWS,
    "header in a comment": "# x,y,z\n" + ROWS.replace(",", " "),
    "units": f"X (m),Y [m],z_m\n{ROWS}",
    "units and spaces": "X (m) Y (m) Z (m)\n" + ROWS.replace(",", " "),
    "row of units": f"x,y,z\nm,m,m\n{ROWS}",
    "units in the cells": CLEAN.replace("5,", "5 m,"),
    "long names": f"PosX,Position Y,Elevation\n{ROWS}",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "other order and columns": ',Z,note,y,X\n0,0,"a, b\nc",.5,0\n1,1,,-2.25,1.2345e3\n2,-0.125,Turn 1 2,4,+3',
    "labels and no header": "".join(f"bend,{row}\n" for row in ROWS.split()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_points(load, spelling):
    assert load(SPELLINGS[spelling]).points.tolist() == POINTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no points"),
        ("x,y\n", "no points"),
        ("1\n2\n", "no points"),
        ("x,y\n1,2\n", "only one distinct point"),
        ("x,y\n0,0\n\n# c\n1,oops\n2,2", 'line 5: the y "oops" is not a number'),
        ("x,y\r\n0,0\r\nTotal,3\r\n", "line 3"),
        ("x,y\nabc,def\n1,1\n2,2", "line 2"),
        ("name,x,y\nA,1,1\nB,2,2\nTotal,3,3", "line 4: the row is a total"),
        ("0,oops\n1,1\n2,2", "line 1"),
        ("0,0\n1,1\n#REF!,2\n3,3", "line 3"),
        ("x,y\n0,0\n1,nan\n", "line 3: the y is missing"),
        ("x,y\n0,0\n1,inf\n", "line 3"),
        ("x,y\n0,0\n1,1e999\n", "line 3"),
        ("x,y\n0,0\n1,1_0\n", "line 3"),
        ("x,y,z\n0,0,0\n1,1\n", "line 3: the row has 2 of 3"),
        ("x,y\n0,5,1,5\n2,5,3,5\n", "line 2: .*decimal commas"),
        ('x,y\n0,0\n1,"1\n2,2\n', "line 3: a quotation mark"),
        ('x,y\n"1,234",0\n"2,345",1\n', "line 2: .*decimals or thousands"),
        ("0,0,5,5\n1,1,5,5\n", "no header"),
        ("x,speed\n0,0\n1,1\n", "line 1: the header needs"),
        ("x,y,X\n0,0,0\n1,1,1\n", "both the x"),
        ("x (furlong),y\n0,0\n1,1\n", "furlong"),
        ("x,y,width\n0,0,1\n1,1,-1\n", "line 3: a width is negative"),
        ("lat,lon\n0,0\n120,45\n", "line 3: .*swapped"),
        ("x,y,time\n0,0,10:00:00\n1,1,noon\n", "line 3: the time"),
        (b"PK\x03\x04\x14\x00", "not a text file"),
    ],
)
def test_bad_input_is_named(load, text, message):
    with pytest.raises(SplineToolsError, match=f"track.csv.*{message}"):
        load(text)


def test_too_many_points_are_refused_before_any_is_read(load):
    with pytest.raises(SplineToolsError, match="more than 1,000,000 points"):
        load("x,y\n" + "?,?\n" * (MAX_POINTS + 1))


def test_blank_lines_and_comments_are_not_counted_as_points(load, monkeypatch):
    monkeypatch.setattr("splinetools.core.tracks.table.MAX_POINTS", 500)
    text = "x,y\n" + "".join(f" {x},0\n\n,\n  # a remark\n" for x in range(500))
    assert len(load(text).points) == 500
    with pytest.raises(SplineToolsError, match="the limit"):
        load(text + "9,9")


def test_only_real_measures_follow_the_scene_scale(load):
    track = load("x_km,y,width (ft)\n0,0,10\n1,1,10", metres_per_unit=0.01)
    assert track.points[1] == pytest.approx([100_000, 1, 0])
    assert track.widths == pytest.approx(np.full((2, 2), 152.4))


def test_widths_are_left_then_right(load):
    track = load("# x_m,y_m,w_tr_right_m,w_tr_left_m\n0,0,1,2\n1,0,,\n2,0,3,")
    np.testing.assert_array_equal(track.widths, [[2, 1], [np.nan, np.nan], [3, 3]])


def test_a_missing_height_or_roll_comes_from_the_neighbours(load):
    with pytest.warns(SplineToolsWarning, match="no height"):
        track = load("x,y,z,roll\n0,0,0,0\n1,0,,\n4,0,8,0.4")
    assert track.points[1, 2] == 2
    assert track.rolls[1] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("name", "value"), [("roll_deg", 90), ("Bank (°)", 90), ("roll", "90°"), ("roll", 1.5708)]
)
def test_rolls(load, name, value):
    assert load(f"x,y,{name}\n0,0,0\n1,0,{value}").rolls == pytest.approx([0, math.pi / 2], abs=1e-4)


def test_bare_rolls_that_look_like_degrees_are_not_guessed_silently(load):
    with pytest.warns(SplineToolsWarning, match="read as degrees"):
        assert load("x,y,roll\n0,0,0\n1,0,30").rolls[1] == pytest.approx(math.pi / 6)


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("t", "5", "95"),
        ("time_ms", "0", "90000"),
        ("timestamp", "1700000000000", "1700000090000"),
        ("time", "0:10.5", "1:40.5"),
        ("time", "23:59:00", "00:00:30"),
        ("time", "11:59:00 AM", "12:00:30 PM"),
        ("Time (UTC)", "2024-05-31T12:00:00Z", "2024-05-31T14:01:30+02:00"),
        ("time", "31.05.2024 23:59:00", "01.06.2024 00:00:30"),
        ("time", "01/02/2024 23:59:00", "01/03/2024 00:00:30"),
        ("time", "01/02/2024 23:59:00", "02/02/2024 00:00:30"),
    ],
)
def test_times(load, name, start, end):
    assert load(f"x,y,{name}\n0,0,{start}\n1,0,{end}").times == pytest.approx([0, 90])


@pytest.mark.parametrize("row", ["-0.001,0.001", "0.001 S,0.001 E", "0°0'3.6\"S,0°0.06'E"])
def test_latitude_and_longitude_become_metres(load, row):
    track = load(f"Latitude,Longitude,alt\n0,0,100\n{row},103")
    assert track.is_geographic
    assert track.points == pytest.approx(np.array([[0, 0, 0], [111.319, -110.574, 3]]), abs=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_degree_sign_is_read_in_any_encoding(load, encoding):
    text = "lat;lon\n45°16'24\"N;7°1'E\n45°16'25\"N;7°1'E"
    assert load(text.encode(encoding)).points[1, 1] == pytest.approx(30.87, abs=0.01)
