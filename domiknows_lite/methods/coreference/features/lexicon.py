"""The closed classes of English words that the features of mentions rely on. In each attribute, 0 is "unknown"."""

from __future__ import annotations

from typing import NamedTuple

SINGULAR, PLURAL = 1, 2
MALE, FEMALE, NEUTER = 1, 2, 3
ANIMATE, INANIMATE = 1, 2


class Pronoun(NamedTuple):
    lemma: int = 0
    person: int = 0
    number: int = 0
    gender: int = 0
    animacy: int = 0


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PRONOUNS = {
    "i me my mine myself": (1, SINGULAR, 0, ANIMATE),
    "we us our ours ourselves 's ’s": (1, PLURAL, 0, ANIMATE),
    "you your yours yourself yourselves ye ya y'all thou thee thy thine thyself": (2, 0, 0, ANIMATE),
    "he him his himself": (3, SINGULAR, MALE, ANIMATE),
    "she her hers herself": (3, SINGULAR, FEMALE, ANIMATE),
    "it its itself": (3, SINGULAR, NEUTER, INANIMATE),
    "they them their theirs themselves em 'em": (3, PLURAL, 0, 0),
    "this": (3, SINGULAR, NEUTER, INANIMATE),
    "that": (3, SINGULAR, NEUTER, INANIMATE),
    "these those": (3, PLURAL, 0, 0),
    "here there": (3, SINGULAR, NEUTER, INANIMATE),
    "one oneself": (3, SINGULAR, 0, 0),
    "who whom whose someone somebody anyone anybody everyone everybody nobody": (3, 0, 0, ANIMATE),
    "which what something anything everything nothing": (3, 0, NEUTER, INANIMATE),
}
PRONOUNS = {
    word: Pronoun(lemma, *attributes)
    for lemma, (words, attributes) in enumerate(_PRONOUNS.items(), start=1)
    for word in words.split()
}
LAST_PERSONAL, LAST_DEMONSTRATIVE = PRONOUNS["they"].lemma, PRONOUNS["there"].lemma

POSSESSIVES = _words("my our your his her its their thy whose")
DEMONSTRATIVES = _words("this that these those such")
INDEFINITES = _words("a an some any another no each every many several few other all both most more much either")
DETERMINERS = POSSESSIVES | DEMONSTRATIVES | INDEFINITES | {"the"}
AFTER_HEAD = _words(
    "of in on at to for from with by about into over under near between among through without like as than upon"
    " who whom whose which that where when , ; : ( -- — –"
)
"""Without a parse, a phrase's head is the word before the first of these."""
COPULAS = _words("is are was were be been being am 's 'm 're become became becomes called named")
FUNCTION_WORDS = DETERMINERS | AFTER_HEAD | _words("and or not is are was were be 's ’s ' ’ . ) - \" “ ” ‘ ! ?")
OPENING_QUOTES, CLOSING_QUOTES = _words("“ ``"), _words("” ''")
SPEECH_VERBS = _words(
    "said says say asked asks replied answered cried told exclaimed added continued thought returned wrote explained"
)

MALE_WORDS = _words(
    "mr mr. sir lord king prince duke count baron monsieur master mister man men boy boys gentleman gentlemen lad"
    " father dad papa son sons brother brothers husband uncle nephew grandfather grandson guy fellow boyfriend"
    " emperor captain colonel squire pope monk priest bishop chairman spokesman actor"
)
FEMALE_WORDS = _words(
    "mrs mrs. ms ms. miss madam madame mademoiselle lady ladies queen princess duchess countess mistress woman women"
    " girl girls mother mom mum mamma daughter daughters sister sisters wife aunt niece grandmother grandma widow"
    " girlfriend maid bride empress nun actress hostess governess"
)
PERSON_WORDS = _words(
    "person people child children baby friend friends family parent parents student students teacher doctor dr dr."
    " president author user users participant participants member members officer judge professor minister stranger"
    " servant servants neighbour neighbor cousin companion visitor guest worker workers writer reader kid kids"
)
IRREGULAR_PLURALS = _words("men women people children gentlemen folk police feet teeth")

ROLES = sorted(
    _words(
        "nsubj obj iobj obl nmod nmod:poss appos conj compound root nsubj:pass xcomp ccomp vocative expl dep parataxis"
    ),
    key=lambda role: (role != "nsubj", role),
)
"""The dependency relations that are told apart, the subject first."""
