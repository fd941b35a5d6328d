"""Job files and the command line.

`job` reads a file, `plan` makes one run for each input, and `checking` finds mistakes before any work.
`worker` does one run, here or in a process of `pool`, and `report` holds what came of it.
"""

from pathlib import Path

DEMO = Path(__file__).with_name("demo.toml")
