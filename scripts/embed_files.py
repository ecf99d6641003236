"""Write files as the rows of a C array of name, size and bytes: embed_files.py OUTPUT FILE..."""

import sys
from pathlib import Path


def row(path: Path) -> str:
    data = path.read_bytes()
    return f'{{"{path.name}", {len(data)}, (const unsigned char[]){{{",".join(map(str, data))}}}}},\n'


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("".join(row(Path(name)) for name in sys.argv[2:]))
