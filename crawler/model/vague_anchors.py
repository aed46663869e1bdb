"""The rule for anchors that say nothing of where a link leads, in the languages that sites most often have.

It is a list of patterns that both Python and RE2 read, so that link suggestions and queries judge an anchor alike.
"""

import re
import unicodedata
from enum import StrEnum
from functools import cache


class AnchorKind(StrEnum):
    DESCRIPTIVE = "descriptive"
    GENERIC = "generic"
    LABEL = "label"


# These ask for a click, or point, where the target could have been named.
_POINTERS = """
click tap here there this these that link more read learn continue details info see view discover explore full above below
ici cliquez cliquer lien lire savoir voir détails découvrir
hier klicken klick mehr weiterlesen lesen erfahren ansehen
aquí acá clic pincha pulsa enlace leer más ver detalles
aqui clique leia ler mais saiba veja detalhes
qui qua clicca leggi più scopri continua dettagli
klik lees meer bekijk
tutaj kliknij czytaj więcej zobacz zde klikněte více číst
här klicka läs læs mere tästä täältä lisää
buraya tıklayın devamı devamını aici tovább bővebben selengkapnya sini đây xem thêm
здесь тут сюда нажмите подробнее читать ссылка ссылке докладніше детальніше
εδώ περισσότερα هنا اضغط انقر المزيد כאן לחץ לחצו עוד
"""
# Alone, these are the names of controls and of usual parts of a site, which every site gives to pages of its own.
_OTHERS = """
a about all also an and any are as at back be by can detail do documentation docs download find follow following for from
further has how if in information is it its keep later like links list look new no not now of on one or other our out over
pages please reading show site so some start than the their them then those to up us use used using was we what when where
which will with yes you your
home next prev previous first last older newer top posts contents index overview introduction summary example examples source
page post article story website section chapter appendix part table figure go check visit
add basket cart bag buy shop quick edit reply permalink
accueil ce cet cette d de des du en et l la le les plus pour précédent suite suivant sur un une
auf das dem den der die diese diesem dieser ein eine informationen nächste seite sie startseite und vorherige
weiter zu zum zur zurück
anterior el esta este haga haz información inicio los página saber seguir leyendo siguiente y para próximo
di il pagina precedente successivo tutto deze verder volgende vorige informatie dalej mer les lue oku
далее дальше назад главная по اقرأ קרא
english deutsch français español italiano português nederlands polski svenska dansk türkçe русский
es fr ja ko nl pl pt br ru sv tr zh cn tw da
"""
# These scripts put no space between words.
_JOINED_POINTERS = """
こちら コチラ ここ 詳しく 詳細 続き もっと クリック リンク 点击 點擊 这里 這裡 此处 此處 阅读 閱讀 了解 更多 详情 詳情 查看
여기 자세히 더보기 클릭 ที่นี่ คลิก เพิ่มเติม
"""
_JOINED_OTHERS = """
この その これ それ 読む 見る ページ 次 前 戻る 上 ホーム 目次 から は を の へ に [上下]一[页頁篇] 首页 首頁 全文 보기 를 다음 이전 อ่าน
日本語 中文 简体 繁體 한국어
"""
# Such words make a name when they are code, as in `read()`, or have a number, as in "Section 3.2" or "S3".
_NAMES = (
    r"[a-z](?:\(\)|_|[0-9]|\+\+|#)",
    r"(?:section|chapter|appendix|part|table|figure|example|article) (?:[0-9]|[a-z](?:$|[.:]))",
)
_LETTER = "[a-zß-ÿα-ωа-яё]"
_LONGEST = 60
"""No longer anchor is made of such words alone, so none is searched."""


def _patterns(gap: str) -> list[tuple[AnchorKind, str]]:
    """An anchor in lower case has the kind of the first pattern that is found in it. `gap` matches what is no letter."""

    def one_of(spaced: str, joined: str) -> str:
        return f"(?:(?:{'|'.join(dict.fromkeys(spaced.split()))})(?:{gap}+|$)|(?:{'|'.join(joined.split())}){gap}*)"

    pointer, other = one_of(_POINTERS, _JOINED_POINTERS), one_of(_OTHERS, _JOINED_OTHERS)
    return [
        (AnchorKind.DESCRIPTIVE, "|".join(_NAMES)),
        (AnchorKind.LABEL, f"^{gap}*(?:{_LETTER}{gap}*|{other}*)$"),
        # With no object, these name a menu, a button or a keyword.
        (AnchorKind.LABEL, f"^{gap}*(?:(?:new )?view|continue){gap}*$"),
        (AnchorKind.GENERIC, f"^{gap}*(?:{pointer}|{other})*$"),
    ]


@cache
def _compiled() -> list[tuple[AnchorKind, re.Pattern[str]]]:
    return [(kind, re.compile(pattern)) for kind, pattern in _patterns(r"[\W\d_]")]


def anchor_kind(anchor: str) -> AnchorKind:
    if len(anchor) > _LONGEST:
        return AnchorKind.DESCRIPTIVE
    text = unicodedata.normalize("NFC", anchor).lower()
    return next((kind for kind, pattern in _compiled() if pattern.search(text)), AnchorKind.DESCRIPTIVE)


def anchor_kind_sql(anchor: str) -> str:
    """Give the same rule as an expression on that column."""
    cases = " ".join(
        f"WHEN regexp_matches(lower(nfc_normalize({anchor})), '{pattern}') THEN '{kind}'"
        for kind, pattern in _patterns(r"[^\pL\p{Nl}\p{No}]")
    )
    return f"CASE WHEN length({anchor}) > {_LONGEST} THEN '{AnchorKind.DESCRIPTIVE}' {cases} ELSE '{AnchorKind.DESCRIPTIVE}' END"


def is_vague(anchor: str) -> bool:
    """It is so if it is generic, as "click here" is, or a label, as "Next", "Overview" and "2" are."""
    return anchor_kind(anchor) != AnchorKind.DESCRIPTIVE
