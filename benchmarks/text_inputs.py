"""The strings that the text benchmark times."""

import itertools
import random
import unicodedata
from collections.abc import Callable
from pathlib import Path

PARAGRAPHS = 2048
WORDS = 65536

#: Words for made-up paragraphs, where the corpus lacks the script or there is no corpus.
_SENTENCES = {
    "amharic": "ማርስ ከፀሐይ አራተኛዋ ፕላኔት ናት። ሁለት ትናንሽ ጨረቃዎች አሏት፣ አፈሯም ቀይ ነው።",
    "bengali": "মঙ্গল সূর্য থেকে চতুর্থ গ্রহ। এর দুটি ছোট চাঁদ আছে এবং মাটির রং লাল। বিজ্ঞানীরা "
    "সেখানে পানির সন্ধান করছেন।",
    "emoji": "🚀 to Mars 🔴🪐 with 👩‍🚀👨🏽‍🚀 and 🤖 wow 😀😍🎉 ❤️ 👍🏿 🇮🇳 ✨ landing 🌍➡️🌕",
    "tamil": "செவ்வாய் சூரியனிலிருந்து நான்காவது கோள் ஆகும். இதற்கு இரண்டு சிறிய நிலவுகள் உள்ளன. "
    "அதன் மண் சிவப்பாகத் தோன்றும்.",
    "urdu": "مریخ سورج سے چوتھا سیارہ ہے۔ اس کے دو چھوٹے چاند ہیں اور آسمان گلابی دکھائی دیتا ہے۔",
    "english": "Mars is the fourth planet from the Sun. It has two small moons and red soil.",
    "greek": "Ο Άρης είναι ο τέταρτος πλανήτης από τον Ήλιο και έχει δύο μικρούς δορυφόρους.",
    "korean": "화성은 태양에서 네 번째 행성이며 작은 위성 두 개와 붉은 흙을 가지고 있다.",
    "russian": "Марс четвёртая планета от Солнца. У неё два малых спутника и красный грунт.",
    "vietnamese": "Sao Hỏa là hành tinh thứ tư tính từ Mặt Trời, có hai vệ tinh nhỏ và đất màu đỏ.",
}


def _full_width(text: str) -> str:
    return text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)})


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


#: Text that really changes: its name, the language it is made from, how, and the form to reach.
CHANGING: list[tuple[str, str, Callable[[str], str], str]] = [
    ("vietnamese-decomposed", "vietnamese", _decomposed, "NFC"),
    ("korean-composed", "korean", str, "NFD"),
    ("korean-decomposed", "korean", _decomposed, "NFC"),
    ("english-full-width", "english", _full_width, "NFKC"),
    ("greek-capitals", "greek", str.upper, "NFKC_CF"),
    ("russian-capitals", "russian", str.upper, "NFKC_CF"),
]


def read_corpus(data_dir: Path | None) -> dict[str, list[str]]:
    """Returns the paragraphs of each language of the corpus, if there is one."""
    paths = sorted((data_dir / "corpus").glob("*.txt")) if data_dir else []
    return {path.stem: path.read_text("utf-8").splitlines() for path in paths}


def made_up() -> dict[str, list[str]]:
    """Returns paragraphs of random words in each language of `_SENTENCES`."""
    rng = random.Random(0)
    return {
        language: [" ".join(rng.choices(text.split(), k=rng.randint(1, 60))) for _ in range(256)]
        for language, text in _SENTENCES.items()
    }


def as_unit(unit: str, paragraphs: list[str]) -> list[bytes]:
    """Returns a batch of "words", "paragraphs" or "documents", repeating the text as needed."""
    if unit == "words":
        pieces, count = " ".join(paragraphs).split(), WORDS
    elif unit == "paragraphs":
        pieces, count = paragraphs, PARAGRAPHS
    else:
        pieces, count = ["\n".join(paragraphs)], max(2, PARAGRAPHS // len(paragraphs))
    return [piece.encode() for piece in itertools.islice(itertools.cycle(pieces), count)]
