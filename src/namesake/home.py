"""Where the workflow and the demo's data are: in an installed package, or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parent.parent
DEMO_ITEMS = WORKFLOW / "resources" / "demo" / "test.jsonl"
DEMO_NAMES = WORKFLOW / "resources" / "demo" / "names.csv"
