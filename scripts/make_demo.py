"""Writes demo.blend with Blender 4.2, the oldest version that must open it. Any Python will do."""

import subprocess
import sys

from environments import ROOT, python_with_blender

command = [str(python_with_blender("4.2")), "-m", "splinetools", "demo", "--out", "demo.blend"]
sys.exit(subprocess.run(command, cwd=ROOT).returncode)
