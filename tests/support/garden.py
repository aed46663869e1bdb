"""A small site whose suggestions follow from its keywords, whatever weights the engine has."""

from tests.support.server import Reply, redirect

PLANTS = ("roses", "tulips", "ferns", "lilies", "maples")
NOTES = range(6)
KEYWORDS = {f"growing {plant}": f"/{plant}" for plant in PLANTS}
MARKUP = "Write <b>x</b> & ![a](http://127.0.0.1:9/a.png) 🌹 on"


def page(title, body, head=""):
    return f"<html lang=en><title>{title}</title>{head}<main><h1>{title}</h1>{body}</main></html>"


def sentence(note, plant):
    return f"{MARKUP if note == 0 else f'Week {note} was spent on'} growing {plant} beside the wall."


def note_page(note, more=""):
    sentences = (sentence(note, plant).replace("&", "&amp;").replace("<", "&lt;") for plant in PLANTS)
    return page(f"Note {note}", "".join(f"<p>{text}</p>" for text in sentences) + more)


def garden():
    paths = [*(f"/notes/{note}" for note in NOTES), *KEYWORDS.values(), "/old-roses", "/print/tulips", "/hidden"]
    return {
        "/": page("Home", "".join(f'<p><a href="{path}">Item {n}</a></p>' for n, path in enumerate(paths))),
        **{f"/notes/{note}": note_page(note) for note in NOTES},
        **{f"/{plant}": page(f"All {plant}", '<p><a href="/">Start</a></p>') for plant in PLANTS},
        "/old-roses": redirect("/roses"),
        "/print/tulips": page("Print", "", '<link rel=canonical href="/tulips">'),
        "/hidden": page("Hidden", "", "<meta name=robots content=noindex>"),
    }


def garden_later():
    """Three suggested links are made, each in another way, and one origin is gone."""
    return garden() | {
        "/notes/0": note_page(0, '<nav><a href="/ferns">Menu</a></nav><p>See <a href="/ferns">our ferns</a>.</p>'),
        "/notes/1": note_page(
            1, '<p>See <a href="/old-roses">old roses</a> and <a href="/print/tulips">a print</a>.</p>'
        ),
        "/notes/2": Reply(status=404),
    }
