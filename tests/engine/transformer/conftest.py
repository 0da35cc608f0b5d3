import pytest

ODD_TEXTS = {
    "empty": "",
    "spaces": "   ",
    "emoji": "a 👩‍👩‍👧 🙂",
    "chinese": "猫坐在 垫子上",
    "accents": "café cafe\u0301",
    "repeats": "the the the ooooo",
    "markup": "<s> $x$ **b**",
    "begin": "[BEGIN] a [BEGIN]",
    "surrogates": "a\ud800b\udfff",
    "controls": "a\x00\t\r\n\x1b\u202eb",
    "long": "the little fox ran " * 100,
    "cut inside a character": "猫" * 100,
}


@pytest.fixture(params=ODD_TEXTS.values(), ids=ODD_TEXTS.keys())
def odd_text(request):
    return request.param
