import random

import pytest

from kbidir.text.piece_models import learn_pieces

WORDS = "the a cat dog house garden sees finds likes small green old Berlin café running".split()  # noqa: SIM905


@pytest.fixture(scope="session")
def english():
    draw = random.Random(0)
    return [" ".join(draw.choices(WORDS, k=draw.randint(3, 9))) + "." for _ in range(300)]


@pytest.fixture(scope="session")
def pieces(english):
    return learn_pieces({"en": english}, 400)
