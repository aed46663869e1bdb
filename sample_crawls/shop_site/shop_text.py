"""What the pages of categories, products and campaigns say. None of it is linked."""

import random

from sample_crawls.shop_site.stock import PRODUCTS, Category, Product

_INTRODUCTIONS = {
    "desk lamp": "Good task light falls on the work and stays out of your eyes. These all tilt and turn with one hand. "
    "If you are furnishing a room at college, start with the student lighting guide.",
    "floor lamp": "Nothing changes a room faster than a tall lamp in a dark corner, and it needs no electrician. "
    "To see why ours are so hard to knock over, read how we make a floor lamp.",
    "table lamp": "Buy one for a sideboard, or a pair for either side of the bed. They make good wedding presents, and "
    "so do our gift cards.",
    "pendant": "Hang one over a table, or a row along an island. Each comes with two metres of cord and a ceiling rose. "
    "Steam and grease do no harm if you follow our advice on cleaning and caring for a pendant.",
    "wall light": "These free the floor and flatter the plaster. Most can be wired in or plugged in. Decorators and "
    "builders pay less with a trade account.",
    "lantern": "These are made for rain, frost and salt air, and look better after a few years of them. "
    "Our five garden ideas for dark winters show what one or two can do.",
}
_FEATURES = {
    "desk lamp": (
        "Its arm moves at a touch and stays where you leave it.",
        "The deep shade keeps glare off your screen.",
        "A dial on the base dims it for late work.",
        "It comes with both a weighted foot and a clamp.",
        "The cable runs inside the stem, clear of your papers.",
    ),
    "floor lamp": (
        "It stands a metre and a half tall, which is right for reading in an armchair.",
        "The switch is on the cable, where a foot can find it.",
        "Its flat base slides under a sofa.",
        "Some of the light goes up, and softens the whole ceiling.",
        "The stem comes in three parts, and takes five minutes to put together.",
    ),
    "table lamp": (
        "It gives a low, even glow that is kind to tired eyes.",
        "The pull cord is easy to find in the dark.",
        "Felt under the base protects polished wood.",
        "It is small enough for a bedside cabinet or a shelf.",
        "A diffuser hides the bulb when you look up from the pillow.",
    ),
    "pendant": (
        "It casts a clear pool of light on a table or a worktop.",
        "The braided cord can be shortened without tools.",
        "It looks well alone, and better in a row of three.",
        "The shade is white inside, so food keeps its true colour.",
        "Its ceiling rose covers the marks of an older fitting.",
    ),
    "wall light": (
        "It washes the wall above and below, and never dazzles on the stairs.",
        "It sits close to the wall, out of the way of coats and bags.",
        "The fixings are hidden behind the back plate.",
        "It can be mounted facing up or down.",
        "A pair will frame a mirror or a front door.",
    ),
    "lantern": (
        "It is sealed against driving rain.",
        "Its light falls on the path, and leaves the sky dark.",
        "Hang it from the bracket, or carry it to the table.",
        "A sensor can switch it on at dusk.",
        "All of its screws are stainless steel.",
    ),
}
_FINISHES = {
    "brass": "The brass is left bare, and darkens slowly where hands touch it.",
    "matt black": "The black coat is baked on, and does not show fingerprints.",
    "oak": "The oak is oiled by hand, and no two pieces have the same grain.",
    "opal glass": "The opal glass is blown by mouth, and glows evenly from edge to edge.",
    "copper": "The copper lends its own warmth to the light.",
    "linen": "The linen shows its weave when it is lit.",
    "chrome": "The chrome is polished three times, and needs only a dry cloth.",
}
_MATCHES = (
    "The {other} has the same finish, if you would like the two to match.",
    "It was drawn alongside the {other}, and they look well in one house.",
    "For the same look in the {room}, there is the {other}.",
)
_POINTERS = (
    "If you are torn between sizes, our advice on choosing the right {item} will help.",
    "To keep it looking new, see our notes on cleaning and caring for a {item}.",
    "You can read how we make a {item} in the journal.",
    "Our guide on how to light a {room} shows where it works best.",
)
CAMPAIGNS = {
    # No other page speaks of this one, so only its subject can suggest where to link to it.
    "Summer garden event": "For one weekend in June we open the workshop yard after dark. Walk among the lanterns, see how "
    "little light a path, a step or a tree needs, and bring a sketch of your own garden for advice.",
    "Student lighting guide": "A study bedroom usually has one harsh bulb and a rule against drilling. A lamp that clamps "
    "to the desk, and a warm one by the bed, will make it a place where you can both work and rest.",
    "Gift cards": "Choose any amount from £20. We send the card by post or by email, and it never runs out.",
}


def introduction_of(category: Category) -> str:
    return _INTRODUCTIONS[category.item]


def description_of(product: Product, chance: random.Random) -> str:
    """Some products name a matching one or a guide, and most name neither."""
    category, family = product.category, product.name.split()[0]
    sentences = [*chance.sample(_FEATURES[category.item], 3), _FINISHES[product.finish]]
    matching = (p for p in PRODUCTS if p is not product and (p.name.split()[0], p.finish) == (family, product.finish))
    if (other := next(matching, None)) and chance.random() < 0.15:
        sentences.append(chance.choice(_MATCHES).format(other=other.name, room=other.category.room))
    elif chance.random() < 0.3:
        sentences.append(chance.choice(_POINTERS).format(item=category.item, room=category.room))
    return " ".join(sentences)
