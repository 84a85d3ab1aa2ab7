"""The manual's examples, for the tests that run them."""

import re

from tests.provision import CHECKOUT


def example(page, clue):
    """The page's one fenced block that is in that language, or else that has those words."""
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text)
    in_language = [code for language, code in blocks if language == clue]
    (block,) = in_language or [code for _, code in blocks if clue in code]
    return block
