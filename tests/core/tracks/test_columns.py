"""What a table's columns mean: by their names, by each other, and by the user's word."""

import numpy as np
import pytest

from splinetools.core.errors import SplineToolsError, SplineToolsWarning, collected_warnings

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "text",
    [
        "LATITUDE,N/S,LONGITUDE,E/W\n33.000,S,70.000,W\n33.003,S,70.003,W",
        "lat,lon,LatRef,LonRef\n33,70,South,West\n33.003,70.003,South,West",
        "lat,a,lon,b\n-33.000,S,-70.000,W\n-33.003,S,-70.003,W",
        "lat,ns,lon,ew\n3300.000,S,07000.000,W\n3300.180,S,07000.180,W",
        "LATITUDE N/S,LONGITUDE E/W\n33.000S,70.000W\n33.003S,70.003W",
        "lat_deg,lat_min,lat_sec,lon_deg,lon_min\n-33,0,0,-70,0\n-33,0,10.8,-70,0.18",
        "latitudeE7,longitudeE7\n-330000000,-700000000\n-330030000,-700030000",
        "X,Y,lat,lon\n-70,-33,-33,-70\n-70.003,-33.003,-33.003,-70.003",
        "Latitude,Longitude,Roll,RollM,Heading\n-33,-70,0,1,N\n-33.003,-70.003,0,2,N",
        "x,y,lat,lon\n0,0,1,1\n-280,-333,1.1,1.1",
        "x,y,unit\n0,0,km\n-0.28,-0.333,km",
        "# timestamp tx ty tz qx qy qz qw\n1.5 0 0 0 0 0 0 1\n2.5 -280 -333 0 0 0 0 1",
    ],
)
def test_columns_are_read_together(load, text):
    assert load(text).points[-1] == pytest.approx([-280, -333, 0], abs=0.5)


@pytest.mark.parametrize(
    ("header", "start", "end"),
    [
        ("time", "45355.416667", "45355.418056"),
        ("time", "45355", "45475"),
        ("time", "4 Mar 2024 10:00:00", "4 Mar 2024 10:02:00"),
        ("time", '"Feb 29, 2024 11:59 PM"', '"March 1, 2024 12:01 AM"'),
        ("time", "31-Dec-23 23:59:00", "01-Jan-24 00:01:00"),
        ("time", "Mon Mar  4 10:00:00 2024", '"Mon, 04 Mar 2024 10:02:00 GMT"'),
        ("date", "2024-03-04 10:00:00", "2024-03-04 10:02:00"),
        ("date,time", "240304,095930", "240304,100130"),
        ("time,ms", "10:00:00,50", "10:02:00,050"),
        ("time,AM/PM", "12:59:00,PM", "1:01:00,PM"),
        ("time,time_unit", "1,min", "3,min"),
        ("date,time,utc_offset", "2024-03-31,01:59,+01:00", "2024-03-31,03:01,+02:00"),
    ],
)
def test_two_minutes(load, header, start, end):
    assert load(f"x,y,{header}\n0,0,{start}\n100,0,{end}").times == pytest.approx([0, 120])


def test_a_date_column_counts(load):
    assert load("x,y,date,time\n0,0,4/3/2024,10:00:00\n1,0,5/3/2024,11:00:00").times[1] == 25 * 3600


def test_a_fix_that_is_flagged_as_void_is_dropped(load):
    with pytest.warns(SplineToolsWarning, match="line 3: the point has no fix"):
        assert len(load("lat,lon,status\n1,1,A\n1.001,1,V\n1.002,1,A").points) == 2


def test_a_change_of_zone_is_refused(load):
    with pytest.raises(SplineToolsError, match="line 3: the UTM zone changes"):
        load("easting,northing,zone\n730000,5000000,32T\n270000,5000000,33T")


@pytest.mark.parametrize("name", ["#2 gate", '"#2, gate"', "#gate", "gate 1 #2"])
@pytest.mark.parametrize("header", ["name,x,y\n", ""])
def test_a_name_may_hold_a_comment_mark(load, header, name):
    track = load(f"{header}start,0,0\n{name},10,1\n# old,5,5\n#a remark\nend,20,0")
    assert track.points[:, 0].tolist() == [0, 10, 20]


def test_a_row_of_numbers_can_be_commented_out(load):
    assert len(load("n,x,y\n1,0,0\n#2,10,1\n3,20,0").points) == 2


@pytest.mark.parametrize(
    ("rolls", "expected"),
    [
        ([0, 12.5, 3.2], np.radians([0, 12.5, 3.2])),
        ([0, 2, 3, 0], np.radians([0, 2, 3, 0])),
        ([0, 2.5, -1], np.radians([0, 2.5, -1])),
        ([0, 2.094, 0], [0, 2.094, 0]),
        ([0, 1, 0], [0, 1, 0]),
        ([0, 3.2, 6.283], [0, 3.2, 6.283]),
        ([170, 179, -179], np.radians([170, 179, 181])),
    ],
)
def test_bare_rolls(load, rolls, expected):
    with collected_warnings():
        assert load(
            "x,y,roll" + "".join(f"\n{x},0,{roll}" for x, roll in enumerate(rolls))
        ).rolls == pytest.approx(expected)


def test_up_vectors_tell_which_axis_is_up(load):
    text = "PosX PosY PosZ FrontX LeftX UpX UpY UpZ\n0 5 0 1 0 0 1 0\n10 6 2 1 0 0 0.8 0.6"
    assert load(text).points.tolist() == [[0, 0, 5], [10, -2, 6]]
    assert load(text).ups == pytest.approx(np.array([[0, 0, 1], [0, -0.6, 0.8]]))
    assert load(text, up_axis="Z").points[1].tolist() == [10, 6, 2]
    assert load("0,0,0\n1,2,3", up_axis="Y").points[1].tolist() == [1, -3, 2]
    assert load("x,z\n0,0\n1,3", up_axis="Y").points[1].tolist() == [1, -3, 0]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Title\nOst,Nord,Hoehe,v\n0,0,0,9\n1,2,3,9", {"x": "ost", "y": "Nord", "z": 2}),
        ("a,b,c,z\n9,0,0,0\n9,2,1,3", {"x": 2, "y": 1}),
        ("Lap\n9,0,0,0\n9,1,2,3", {"x": 1, "y": 2, "z": 3}),
        ("y,x,z\n0,0,0\n1,2,3", {"x": "y", "y": "x"}),
        ("x,y,z,h (cm)\n0,0,7,0\n1,2,7,300", {"z": "h (cm)"}),
        ("a,b,c,d\ncm,m,m,m\n0,0,0,0\n100,2,3,4", {"x": 0, "y": 1, "z": 2}),
        ("0,0,0,0\n100,2,3,4", {"x_cm": 0, "y": 1, "z": 2}),
    ],
)
def test_chosen_columns(load, text, columns):
    assert load(text, columns=columns).points == pytest.approx(np.array([[0, 0, 0], [1, 2, 3]]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": "Ots", "y": 1}, 'Did you mean "Ost"'),
        ({"x": 0, "y": 5}, "no column 5"),
        ({"x": "Ost"}, "x and y"),
    ],
)
def test_a_wrong_choice_is_named(load, columns, message):
    with pytest.raises(SplineToolsError, match=message):
        load("Ost,Nord\n0,0\n1,2", columns=columns)
