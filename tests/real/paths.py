"""These tests never skip: without their data they fail."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("CLINTAG_SHARED", ROOT.parent / "shared")).resolve()
DATA, CHECKS = SHARED / "data", SHARED / "checks"
