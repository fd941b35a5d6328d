"""What the water's nodes leave on its vertices, for the material, wakes and floating objects.

Zeros stand for deep, plain water, so a frozen sea or a classic one needs none of them.
"""

FOAM = "foam"
"""From 0 to 1."""
REST = "water_rest"
"""From the vertex, in the world, to the place in the ripples and the foam's lace that it carries along."""
CELL = "water_cell"
"""The size of its cells; 1 / (1 + its depth in metres); and the metres of a unit, less 1."""
WIND = "water_wind"
"""The main wavelength, the direction, and the slope of an octave of waves."""
PHASES = ("water_phases_1", "water_phases_2")
"""The phase of each of `BANDS`, and then the `foam` setting."""
BAND = 0.44
BANDS = tuple(BAND**number for number in range(5))
"""The lengths of the material's waves, in main wavelengths."""
WAVES = "water_waves"
"""On the first vertices only: the waves themselves. See `published`."""

ALL = (FOAM, REST, CELL, WIND, *PHASES, WAVES)
