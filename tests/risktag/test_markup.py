import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risktag.files.own_files import defused, undefused
from risktag.text.markup import escaped, plain_text


@pytest.mark.parametrize(
    "text",
    [
        "An attacker put a <script> tag on the payment page. Criminals skimmed cards",
        "They put a <script> tag on the payment page and hid the </script> further down",
        "A <style> block hid the warning",
        "Rating <A after a flood, loss=5k and recovery >2k",
        "Loss <b and gain=5 >2",
        "Mail from <desk@bank.example> about <!-- a comment",
        "The <title> and <textarea> fields, <plaintext> and <REDACTED> were lost",
    ],
)
def test_words_in_angle_brackets_never_cut_a_text(text):
    assert plain_text(text) == text
    assert plain_text(f"<p>{text}</p><p>End</p>").split()[-2:] == [text.split()[-1], "End"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<!DOCTYPE html><html><head><style>p {color: red}</style></head><body><p>Fire</p></body></html>", "Fire"),
        ("<p class=MsoNormal>Fire<o:p></o:p></p><!--[if mso]><xml>x</xml><![endif]-->", "Fire"),
        ('<td nowrap title="a > b">Fire</td><font face=Times New Roman>Flood</font>', "Fire\nFlood"),
        ("<p>Logged.<br>Cost <EUR 5k for <customer name></p>", "Logged.\nCost <EUR 5k for <customer name>"),
        ("<dl><dt><b>Cause</b></dt><dd>Fire</dd></dl>", "Cause\nFire"),
        ("<p>A &lt;b&gt;bold&lt;/b&gt; &amp;amp; claim</p>", "A <b>bold</b> &amp; claim"),
    ],
)
def test_markup_is_removed_once(written, read):
    assert plain_text(written) == plain_text(plain_text(written)) == read


PIECES = ["<p>", "</p>", "<b>", "<script>", "</script>", "&lt;", "&gt;", "&amp;", "lt;", "<", ">", "&#13;", "&#95;"]
PIECES += ["x000D_", "_", "a", " ", "\n", "\r", "'", "=", "-", "<!--", "-->", "\0"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_text_is_the_same_after_any_round_trip(written):
    text = plain_text(written)
    assert plain_text(text) == text
    assert plain_text(undefused(escaped(text))) == text
    assert undefused(defused(written)) == written


def test_words_after_a_mentioned_tag_stay_but_those_in_an_attribute_go():
    mention = "a <p class=high so cards were skimmed and the limit was > 5"
    assert plain_text(mention) == mention
    assert plain_text('<p title="so cards were skimmed at night" class=x>Fire</p>') == "Fire"
