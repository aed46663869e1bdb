"""The words that say nothing of where a link leads, in the languages that sites most often have."""

import re

_WORDS = """
a about above also an and any are article as at back be below by can check click continue detail details do documentation
download find follow following for from full go has here home how if in info information is it its later learn like link links
list look more new next no not now of on one or other our out over page pages post prev previous read see show site so
some start than that the their them then there these this those to top up us use used using view visit was we website what
when where which will with yes you your
accueil ce cet cette cliquez d de des du en et ici l la le les lien lire plus pour précédent savoir suite suivant sur un une voir
auf das dem den der die diese diesem dieser ein eine erfahren hier klicken lesen mehr nächste seite sie startseite und vorherige
weiter weiterlesen zu zum zur zurück
anterior aquí clic el enlace esta este haga haz inicio leer los más página saber siguiente ver y
aqui clique leia mais próximo saiba veja
clicca di il leggi pagina più precedente qui scopri successivo tutto
deze klik lees meer verder volgende vorige
czytaj dalej kliknij tutaj więcej här läs mer
далее дальше здесь назад подробнее ссылка тут читать
"""
_WORD_SET = frozenset(_WORDS.split())
_PARTS = frozenset(("section", "chapter", "appendix", "part", "table", "figure", "example"))
"""With a number, one of these names a place."""
_WITHOUT_SPACES = re.compile(
    "こちら|ここ|この|その|これ|それ|詳しくは|詳細|続きを読む|もっと見る|を見る|クリック|ページ|リンク|次へ|前へ|戻る|ホーム|[はをのへに]"
    "|点击|點擊|这里|這裡|此处|此處|阅读|閱讀|了解|更多|详情|詳情|查看|[上下]一[页頁篇]|여기|자세히|더보기|보기|클릭"
)
_LETTERS = re.compile(r"[^\W\d_]+")


def is_vague(anchor: str) -> bool:
    """It is so if it has only such words, or numbers, or a single letter."""
    words = [word for word in _LETTERS.findall(_WITHOUT_SPACES.sub(" ", anchor.casefold())) if word not in _WORD_SET]
    if set(words) <= _PARTS:
        return not (words and re.search(r"\d|\b[A-Z]$", anchor))
    return sum(map(len, words)) < 2 and not any(word.isalpha() and not word.isascii() and len(anchor) > 1 for word in words)
