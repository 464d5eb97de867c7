import pytest

from kbidir.errors import KbidirError
from kbidir.metrics import evaluate, tokenization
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


def test_japanese_is_scored_by_word_only_on_request():
    lines = ["私は寿司を食べた。"], [["私は寿司を作った。"]]
    segmented = ["私 は 寿司 を 食べ た 。"], [["私 は 寿司 を 作っ た 。"]]

    def scores(hypotheses, references, tokenize):
        [result] = evaluate([hypotheses], references, "ja", tokenize=tokenize, resamples=0)
        return [result.scores[name].value for name in ("bleu", "nist", "ribes")]

    assert scores(*lines, "ja-mecab") == scores(*segmented, "none")
    assert scores(*lines, "ja-mecab") != scores(*lines, None) == scores(*lines, "char")


def test_a_missing_mecab_says_what_to_install(monkeypatch):
    tokenization._sacre_tokenizer.cache_clear()
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    with pytest.raises(KbidirError, match=r"kbidir\[ja\]"):
        Tokenizer("ja-mecab")
