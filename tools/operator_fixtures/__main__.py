"""Writes tests/ops/fixtures/operators.json: calls of each operator, with NumPy's results.

Run it as `python3 tools/operator_fixtures`.
"""

import json
from pathlib import Path

import attention
import basic
import products


def main() -> None:
    groups = (*basic.GROUPS, *products.GROUPS, *attention.GROUPS)
    cases = (case for group in groups for case in group())
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    root = Path(__file__).resolve().parents[2]
    (root / "tests/ops/fixtures/operators.json").write_text(f"[\n{lines}\n]\n")


main()
