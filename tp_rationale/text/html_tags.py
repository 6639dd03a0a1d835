"""What counts as HTML, in patterns that RE2 and Python share. Nothing here imports TensorFlow."""

import html
import re

_BLOCKS = (
    "article|aside|blockquote|body|caption|center|dd|div|dl|dt|figure|footer|form|h[1-6]|head|header|hr|html|li|main"
    "|nav|ol|p|pre|section|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
_INLINE = (
    "a|abbr|area|b|base|big|br|button|cite|code|col|colgroup|del|em|font|i|iframe|img|input|ins|label|link|map|mark"
    "|meta|nobr|picture|q|s|script|small|source|span|strike|strong|style|sub|sup|time|tt|u|wbr|xml|[a-z]+:[a-z]+"
)
_VALUE = r"""(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+)"""
_REST = rf"(?:\s+[\w:.-]+\s*=\s*{_VALUE}|\s+(?:nowrap|noshade|hidden|selected|checked|disabled|open))*\s*/?>"
"""Attributes have values, so that `a <b and c> d` is no tag."""
BLOCK = rf"(?i)</?(?:{_BLOCKS}){_REST}"
INLINE = rf"(?i)</?(?:{_INLINE}){_REST}|<!doctype[^<>]*>|<\?xml[^<>]*>|<!\[[^<>]*>|&(?:nbsp|#160|#xa0|zwnj);"
ENCLOSED = (r"(?is)<!--.*?-->", r"(?is)<style\b[^<>]*>.*?</style>", r"(?is)<script\b[^<>]*>.*?</script>")
LINE_BREAK = rf"(?i)<br{_REST}"
QUOTE_OPENS, QUOTE_CLOSES = r"(?i)<blockquote\b", r"(?i)</blockquote>"
ENTITY = r"&(?:[A-Za-z]{2,8}[0-9]{0,2}|#[0-9]{2,6}|#[xX][0-9a-fA-F]{2,5});"
_UNREAD = r"(?is)<!--.*?(?:-->|\Z)|<(style|script)\b.*?(?:</\1>|\Z)|<blockquote\b(?:.*</blockquote>|.*)"
"""What is never closed runs to the end, or Python would search the rest anew from each opening."""


def plain_text(text: str) -> str:
    """Return about what a model reads of a text, for the checks that do without its graph. Offsets do not hold."""
    if "<" not in text and "&" not in text:
        return text
    for pattern, blank in ((_UNREAD, " "), (BLOCK, "\n"), (LINE_BREAK, "\n"), (INLINE, " ")):
        text = re.sub(pattern, blank, text)
    return re.sub(ENTITY, lambda entity: html.unescape(entity[0]), text)
