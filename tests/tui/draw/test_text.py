from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from gmp_tui.model.details import Kind, Subject
from gmp_tui.tui.draw.boxes import Content, box
from gmp_tui.tui.draw.text import Size, Span, fit, listing, paragraph, plain, say
from gmp_tui.tui.draw.words import instant

seeded = settings(derandomize=True, database=None, max_examples=100, deadline=None)
awkward = st.text("ab \t\n\x1b\x07\x9b[]é日本━", max_size=30)


@seeded
@given(st.lists(awkward, max_size=4), st.integers(0, 40))
def test_a_fitted_line_is_printable_and_exactly_as_wide_as_asked(texts, width):
    fitted = plain(fit([Span(text) for text in texts], width))
    assert fitted.isprintable()
    assert cell_len(fitted) == width


@seeded
@given(awkward, awkward, awkward, st.integers(6, 40))
def test_a_box_keeps_its_size_whatever_it_holds(title, note, body, width):
    lines = box(Content(title, [[Span(body)]], [Span(note)], [Span(note)]), Size(width, 4))
    assert [cell_len(plain(line)) for line in lines] == [width] * 4


def test_a_cut_line_ends_with_an_ellipsis():
    assert plain(fit([Span("abc"), Span("def")], 4)) == "abc…"
    assert plain(fit([Span("abc"), Span("def")], 3)) == "ab…"
    assert plain(fit([Span("abc"), Span("def")], 6)) == "abcdef"


def test_prose_links_what_it_mentions():
    links = [span.link for span in say("G12 on P0 and core 3 waits for chan `jobs`; GC, MP3")]
    assert list(filter(None, links)) == [
        Subject(Kind.G, 12),
        Subject(Kind.P, 0),
        Subject(Kind.CORE, 3),
        Subject(Kind.CHANNEL, name="jobs"),
    ]


def test_a_listing_counts_what_it_leaves_out():
    items = [[Span(f"G{goid}")] for goid in range(10, 14)]
    assert plain(listing(items, 4, 15)) == "G10 G11 G12 G13"
    assert plain(listing(items, 4, 14)) == "G10 G11 G12 +1"
    assert plain(listing(items, 1_000_000, 14)) == "G10 +999,999"


def test_a_paragraph_breaks_at_spaces_and_inside_a_word_that_is_too_long():
    assert [plain(line) for line in paragraph("one two abcdefghij", 7)] == [
        "one two",
        "abcdefg",
        "hij",
    ]


def test_an_instant_has_only_the_digits_that_matter():
    assert [instant(1_234_567_891, ns) for ns in (1, 1000, 20_000, 10**6)] == [
        "1,234.567891",
        "1,234.567",
        "1,234.56",
        "1,234",
    ]


def test_a_mention_keeps_its_spelling():
    assert plain(say("order G007 for P01")) == "order G007 for P01"
