import ast

import pytest

from tests.conftest import ROOT

LEVELS = [
    {"errors", "languages", "symbols", "messages", "streams", "limits"},
    {"config", "files", "batching"},
    {"config_file", "runtime", "corpus", "text", "metrics"},
    {"run", "preparation"},
    {"model", "segments"},
    {"search"},
    {"translator", "scorer"},
    {"alignment"},
    {"combination", "linking"},
    {"training", "export"},
    {"study"},
    {"commands"},
]
LEVEL = {part: number for number, parts in enumerate(LEVELS) for part in parts}
PACKAGE = ROOT / "kbidir"


def imports(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_part_has_a_level():
    parts = {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    }
    assert parts - {"__init__"} == LEVEL.keys()


@pytest.mark.parametrize("part", sorted(LEVEL))
def test_imports_go_one_way(part):
    names = list(imports(part))
    used = {name[1] for name in names if name[0] == "kbidir" and name[1:] and name[1] in LEVEL}
    assert {other for other in used - {part} if LEVEL[other] >= LEVEL[part]} == set()
    libraries = {name[0] for name in names}
    assert part == "export" or "tensorflow_text" not in libraries
    assert part == "runtime" or LEVEL[part] >= LEVEL["model"] or "tensorflow" not in libraries
