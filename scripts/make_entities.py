"""Write HTML's named character references as the sorted rows of a C array: make_entities.py OUTPUT."""

import sys
from html.entities import html5
from pathlib import Path


def row(name: str, text: str) -> str:
    escaped = "".join(f"\\{byte:03o}" for byte in text.encode())
    return f'{{"{name}", "{escaped}"}},\n'


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("".join(row(name, text) for name, text in sorted(html5.items())))
