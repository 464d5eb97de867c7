from itertools import combinations

import pytest

from tools.make_sample import SAMPLE_FOLDER, SIZES, make_files


def read(name: str) -> str:
    return (SAMPLE_FOLDER / name).read_text(encoding="utf-8")


def test_the_shipped_files_are_the_generators_output() -> None:
    stale = [name for name, text in make_files().items() if read(name) != text]
    assert not stale, "run python -m tools.make_sample"


@pytest.mark.parametrize(("first", "second"), list(combinations(SIZES, 2)))
def test_no_source_sentence_is_in_two_parts(first: str, second: str) -> None:
    assert set(read(f"{first}.zh").splitlines()).isdisjoint(read(f"{second}.zh").splitlines())


@pytest.mark.parametrize("part", SIZES)
def test_each_source_sentence_has_one_translation(part: str) -> None:
    sources, targets = read(f"{part}.zh").splitlines(), read(f"{part}.en").splitlines()
    assert len(set(zip(sources, targets, strict=True))) == len(set(sources)) == SIZES[part]
