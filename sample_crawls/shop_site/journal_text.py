"""What the journal's posts say. As on a real blog, they name products and other posts without always linking to them."""

from sample_crawls.shop_site.stock import CATEGORIES, POSTS, PRODUCTS, Post

# Each series has a post for every category. A series has its opening, a passage for each category, and its close.
_SERIES = (
    (
        "Before you buy anything, spend an evening in the {room} and notice where you sit, stand and reach. Those places "
        "need light of their own. The rest of the room can stay softer, and will look larger for it.",
        (
            "Put the screen at right angles to the window, and the lamp on the side of the hand that you do not write with. "
            "The {product} reaches across a deep desk without casting a shadow on the page. For a first desk in halls, our "
            "student lighting guide has cheaper ways to do the same.",
            "Think of a triangle: one light by the sofa, one by the books and one in the darkest corner. The {product} is "
            "tall enough to read under, and leaves the side table free for a cup of tea.",
            "Each side of the bed wants its own switch, within reach of someone who is half asleep. The {product} throws "
            "enough light for a book and little enough to let a partner sleep.",
            "Light the worktop from in front of you, or you will chop onions in your own shadow. Over an island, hang the "
            "{product} about 75 cm above the surface, so that you can still see across it.",
            "A narrow passage looks wider when its walls are lit and its ceiling is not. Fix the {product} a little above "
            "eye level, every two and a half metres, and add one at the turn of the stairs.",
            "Outside, a little goes a long way. Light the steps and the lock first, then one tree. The {product} points "
            "its light at the ground, which spares both the moths and the neighbours.",
        ),
        "Once you know where the light should fall, choosing the right {item} is mostly a matter of measuring.",
    ),
    (
        "A {item} stays with you for years, so start with a tape measure and leave the finish until last. Size and reach "
        "decide whether it is useful. Colour only decides whether you like it on the first day.",
        (
            "The arm should be about two thirds as long as the desk is deep. A weighted base is steadier, while a clamp "
            "saves space. If you draw or sew, the {product} has the widest head that we make.",
            "Sit in your usual chair and measure from the floor to your eyes: the shade should end there. With children or "
            "a dog in the house, choose a heavy base, such as that of the {product}.",
            "The shade should be no wider than the table under it, or you will knock it in the dark. On a small bedside "
            "cabinet, the {product} leaves room for a glass and a book.",
            "One wide shade suits a round table, and three small ones suit a long island. Under a low ceiling, try the "
            "{product}, whose cord can be cut to any length.",
            "Check how far it stands out from the wall, since coats and shoulders will brush past it. The {product} is "
            "only nine centimetres deep. Builders who fit a whole house can save with a trade account.",
            "Look for a rating of IP44 under a porch, and IP65 where the rain can reach. Near the sea, salt eats paint, "
            "so we would take the {product} and let it weather.",
        ),
        "For where to put it, see our notes on how to light a {room}.",
    ),
    (
        "By December the {room} needs lamps from four in the afternoon. Here is what we do at home: change to warmer "
        "bulbs, fit a dimmer, put a mirror opposite the brightest lamp, and set a timer for dusk.",
        (
            "The fifth idea is to light the wall behind the screen, which rests the eyes through a long afternoon. We "
            "turn the {product} to face the plaster. It is often among our winter offers.",
            "The fifth idea is to leave the ceiling light off altogether. With the {product} behind an armchair and a few "
            "candles, the room feels ready for a long evening.",
            "The fifth idea is to wake to light. Plug the {product} into a timer that comes on ten minutes before the "
            "alarm, and January mornings are easier.",
            "The fifth idea is to dim everything but the table at supper. The {product} makes a pool of light that hides "
            "the washing-up. If it is a present and you are unsure of the finish, we sell gift cards.",
            "The fifth idea is never to come home to a dark house. We leave the {product} glowing by the door, which "
            "costs a few pence a week.",
            "The fifth idea is to light something that you can see from indoors. With the {product} under a bare birch, "
            "the window is a picture and no longer a black square. Look for it in the winter offers.",
        ),
        "Dust takes a surprising share of the light, so this is also the season for cleaning and caring for a {item}.",
    ),
    (
        "A small {room} does not need small ideas. Light that reaches the corners pushes the walls back, while a single "
        "bulb in the middle draws them in. Pale paint helps, since it returns most of what falls on it.",
        (
            "When the desk is a shelf in an alcove, every centimetre counts. The {product} folds flat at the end of the "
            "day. We wrote the student lighting guide for rooms like these.",
            "A slim stem takes less floor than a side table does. The {product} slips behind the sofa and leans over it, "
            "so the floor stays clear.",
            "If there is no room for a bedside table, a windowsill or a stool will do. The base of the {product} is no "
            "wider than a saucer.",
            "In a galley, hang one light at the far end to draw the eye along. The {product} is narrow enough to clear "
            "the cupboard doors.",
            "Keep the floor for shoes and put the light on the wall. Beside a mirror, the {product} does the work of two.",
            "A balcony or a yard needs only one good light, set low among the pots. The {product} can stand on a step or "
            "hang from a hook.",
        ),
        "Scale matters more here than anywhere, and our advice on choosing the right {item} gives the measurements.",
    ),
    (
        "Switch off at the wall and let the bulb cool before you start. A soft brush and a dry cloth will do most of the "
        "work on a {item}. Never spray anything near the holder.",
        (
            "Joints loosen with use. If the head of your {product} starts to droop, a quarter turn with the key in the "
            "box will cure it. Do not oil them.",
            "Run a lint roller over a fabric shade once a month. The stem of the {product} unscrews into three parts, "
            "which is worth knowing when you move house.",
            "Hand cream and water glasses leave most of the marks. The felt under the {product} peels off, and we will "
            "post you a new one for nothing.",
            "Cooking leaves a film that dusting only spreads. The shade of the {product} lifts off without tools, and "
            "can be washed in warm, soapy water.",
            "Shades that open upwards collect dust and the odd moth. On the {product}, one thumbscrew frees the shade, "
            "so you need not touch the wiring.",
            "Each autumn, clear the drain holes and look at the rubber seal. The panes of the {product} slide out for "
            "washing, and each can be replaced alone.",
        ),
        "Every part can be taken off and renewed, as you can see from how we make a {item}.",
    ),
    (
        "Read the lumens on the box, and ignore the watts. A warm bulb of about 2700 K flatters wood and skin, while a "
        "cooler one helps with close work. If the {item} is on a dimmer, check that the bulb can be dimmed.",
        (
            "For paperwork, take about 500 lumens at 4000 K. A cheap bulb can flicker on video calls, so we test the one "
            "that comes with the {product} in front of a camera.",
            "A large shade swallows light, so allow 800 lumens or more. The {product} has two holders, and two weaker "
            "bulbs give softer shadows than one strong one.",
            "At bedtime, 300 lumens is plenty, and the warmer the better. A frosted golf ball bulb stays out of sight "
            "inside the {product}.",
            "Food looks best under a bulb with a colour rendering index above 90. Where the bulb is on show, as in the "
            "{product}, choose an opal globe, which does not dazzle.",
            "These bulbs burn for hours each day, so efficiency pays. A candle bulb of 250 lumens is enough for the "
            "{product}, and should last ten years.",
            "Amber light troubles bats and insects least, so stay at 2200 K. Heat builds up in a sealed case like that "
            "of the {product}, so buy a bulb that is rated for enclosed fittings.",
        ),
        "No bulb can rescue a lamp that is in the wrong place, so it is worth reading how to light a {room} as well.",
    ),
    (
        "Each {item} is built at one bench, from the first cut to the last test. We use screws where others use glue, "
        "because whatever was screwed together can be taken apart and mended.",
        (
            "The hard part is the balance. The springs of the {product} are matched to the weight of its head, so that "
            "it stays wherever you leave it.",
            "We begin with the base, which is cast in sand and turned on a lathe. That of the {product} weighs six "
            "kilos, and must pass a test on a tilted board.",
            "Shades take the longest. The one on the {product} is stitched to its frame by hand, which takes most of a "
            "morning. Hotels that order by the dozen can ask about a trade account.",
            "A flat disc of metal is pressed over a spinning wooden form until it takes its shape. Look inside the "
            "{product} and you can see the rings that the tool leaves.",
            "Old walls are never flat, so the back plate has three small feet. We first tried that on the {product}, "
            "and now use it on them all.",
            "Every seam is soldered, and then the whole case spends an hour under a hose. The {product} went through "
            "two winters on the workshop roof before we sold one.",
        ),
        "After that it is in your hands, and cleaning and caring for a {item} takes only a few minutes a month.",
    ),
)  # fmt: skip
_RECOMMENDATIONS = (
    "If you want one answer, we would start with the {first}. "
    "Compare it with the others under {category}, or for a second choice {second}.",
    "The one that visitors to the workshop ask about most is the {first}. "
    "It is listed under {category}, and to see its nearest rival, {second}.",
    "At home we have the {first}, and would buy it again. "
    "There is plenty more in the {category} section, or {second} for a recent favourite.",
    "For most people the {first} is a safe choice. "
    "If it is not to your taste, look under {category}, or {second} for something different.",
)
_ASIDES = (
    "Whatever you choose, keep to one {reference} in each room.",
    "Two bulbs that are both sold as warm can differ in {reference}, so buy them together.",
    "If the light looks grey or harsh, its {reference} is the likely cause.",
)


def paragraphs_of(post: Post, **links: str) -> list[str]:
    """The post links to a `first` and a `second` product, to its `category` and to a `reference`, and to nothing else."""
    number, category = POSTS.index(post), post.category
    series, place = divmod(number, len(CATEGORIES))
    opening, passages, close = _SERIES[series]
    unlinked = [p for p in PRODUCTS if p.category is category and not any(p.path in link for link in links.values())]
    advice = f"{_RECOMMENDATIONS[number % len(_RECOMMENDATIONS)]} {_ASIDES[(series + place) % len(_ASIDES)]}"
    return [
        text.format(room=category.room, item=category.item, product=unlinked[series].name, **links)
        for text in (opening, passages[place], advice, close)
    ]
