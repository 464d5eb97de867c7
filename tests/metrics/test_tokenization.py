from importlib.util import find_spec

import pytest

from kbidir.errors import KbidirError
from kbidir.metrics.tokenization import Tokenizer, default_tokenizer, unspaced_language


@pytest.mark.parametrize(
    ("lines", "language"),
    [
        (["我喜欢猫。"], "zh"),
        (["Microsoft 发布了 Windows Server。"], "zh"),
        (["这家店的名字叫奈雪の茶，很受欢迎。"], "zh"),
        (["私は猫が好きです。"], "ja"),
        (["私 は 猫 が 好き です 。"], "ja"),
        (["The temple of Kinkaku-ji (金閣寺) is in Kyoto."], None),
        (["나는 고양이를 좋아한다."], None),
        (["", "123"], None),
    ],
)
def test_chinese_and_japanese_are_recognized_by_script(lines, language):
    assert unspaced_language(lines) == language


@pytest.mark.parametrize(
    ("language", "tokens"),
    [
        ("zh-CN", ["猫", "猫", "OK", "!"]),
        ("jpn", ["猫", "猫", "O", "K", "!"]),
        ("de", ["猫猫OK", "!"]),
        (None, ["猫猫OK", "!"]),
    ],
)
def test_the_language_chooses_the_tokenizer(language, tokens):
    assert Tokenizer(default_tokenizer(language))("猫猫OK!") == tokens


def test_an_unknown_tokenizer_lists_the_known_ones():
    with pytest.raises(KbidirError, match="'moses'.*13a, zh"):
        Tokenizer("moses")


@pytest.mark.skipif(find_spec("MeCab") is not None, reason="MeCab is installed")
def test_a_missing_mecab_says_what_to_install():
    with pytest.raises(KbidirError, match=r"sacrebleu\[ja\]"):
        Tokenizer("ja-mecab")
