"""Steps that many tests use."""


def step(tool, **values):
    return {"tool": tool, **values}


LINE = step("build_path", name="Line", waypoints=[[0, 0, 0], [10, 0, 0]], kind="LINEAR")
TUBE = step("extrude", name="Tube", path="Line", width=2)
TRACK = step("import_path", name="Track", file="{file}")
RIBBON = step("extrude", name="Ribbon", path="Track", profile="RIBBON")
CUBE = step("add_object", name="Box", kind="CUBE")
HERO = step("add_object", name="Hero", kind="CHARACTER")
POINTS = "x,y\n0,0\n10,0\n20,5\n"
