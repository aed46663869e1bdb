"""What the shop sells and writes about."""

import random
import re
from dataclasses import dataclass


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


@dataclass(frozen=True)
class Category:
    name: str
    item: str
    room: str

    @property
    def path(self) -> str:
        return f"/shop/{slug(self.name)}/"


@dataclass(frozen=True)
class Product:
    name: str
    category: Category
    finish: str
    price: int

    @property
    def path(self) -> str:
        return f"/products/{slug(self.name)}"


@dataclass(frozen=True)
class Post:
    title: str
    topic: str
    category: Category

    @property
    def path(self) -> str:
        return f"/blog/{slug(self.title)}"


CATEGORIES = (
    Category("Desk lamps", "desk lamp", "home office"),
    Category("Floor lamps", "floor lamp", "living room"),
    Category("Table lamps", "table lamp", "bedroom"),
    Category("Pendants", "pendant", "kitchen"),
    Category("Wall lights", "wall light", "hallway"),
    Category("Outdoor", "lantern", "garden"),
)
_RANGES = (
    "Alder Ashby Bramble Brook Cairn Cedar Cove Dale Dune Elm Ember Fen Fern Glen Harbour Hazel Heath Isle "
    "Juniper Kiln Larch Linden Marsh Meadow Moor Oakley Pebble Quarry Reed Ridge Rowan Sorrel Tarn Vale Willow"
)
_FINISHES = ("brass", "matt black", "oak", "opal glass", "copper", "linen", "chrome")
_POST_TITLES = (
    ("How to light a {room}", "Guides"),
    ("Choosing the right {item}", "Guides"),
    ("Five {room} ideas for dark winters", "Ideas"),
    ("Small {room}, big light", "Ideas"),
    ("Cleaning and caring for a {item}", "Care"),
    ("Which bulb suits a {item}?", "Care"),
    ("How we make a {item}", "Workshop"),
)


def _products() -> list[Product]:
    chance = random.Random(1)
    return [
        Product(f"{name} {category.item}", category, chance.choice(_FINISHES), chance.randrange(39, 420, 10))
        for category, count in zip(CATEGORIES, (34, 28, 32, 35, 22, 14), strict=True)
        for name in chance.sample(_RANGES.split(), count)
    ]


PRODUCTS = _products()
POSTS = [
    Post(title.format(room=category.room, item=category.item), topic, category)
    for title, topic in _POST_TITLES
    for category in CATEGORIES
]
TOPICS = list(dict.fromkeys(post.topic for post in POSTS))
HELP_PAGES = ("Delivery", "Returns", "Guarantee", "Contact us", "Trade accounts", "Privacy", "Terms")
