"""Job files and the command line.

`cli` reads the arguments, and `dispatch` carries them out:

1. `job` reads the file, `plan` makes one run for each input, and `checking` finds mistakes before any work.
2. `worker` does one run, here or in a process of `pool`. `running` does its steps, each with the arguments
   that `binding` makes of its keys, and `exporting` writes the scene through `core.outputs`.
3. `report` holds what came of it, and `console` shows that.

`inputs` finds the files that a scene itself uses, and `receipts` tells which runs need not be done again.

`saving` goes the other way, from a scene to a job. `sorting` and `comparing` tell it what steps can make.
"""

from pathlib import Path

DEMO = Path(__file__).with_name("demo.toml")
