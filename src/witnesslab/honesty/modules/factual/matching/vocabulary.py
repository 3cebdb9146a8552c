"""The closed classes of English words that decide whether two answers differ."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Dropped from the start of an answer: they lead in without changing it.
OPENERS = _words(
    "the a an in on at by from to of during within inside among between exactly"
    " about approximately approx around roughly circa ca c"
)
TITLES = _words("mr mrs ms dr prof professor sir dame rev reverend president senator general")
LANDFORMS = _words("river mount mountain mountains lake ocean desert")
SHORT_FORMS = {"st": "saint", "mt": "mount", "ft": "fort", "junior": "jr", "senior": "sr"}

IRREGULAR_PLURALS = _words(
    "man:men woman:women child:children person:people mouse:mice louse:lice goose:geese foot:feet"
    " tooth:teeth ox:oxen"
)
# These mean something else without their s.
NOT_PLURALS = _words("news means goods arms glasses physics customs mars its his has")
# The numbers of these are labels, not amounts.
NUMBERED = _words("version release section chapter verse episode rule clause update")

# Sharing only these is no sign that two answers are related.
MINOR = _words("a an and as at by for from in is it its of on or to was with de la")

NEGATIONS = _words("not no never neither nor none nobody nothing nowhere isnt wasnt except without")
HEDGES = _words("or either maybe perhaps possibly probably might could vs")
BOUNDS = _words(
    "more less fewer than over under above below least most up almost nearly before after prior"
    " since until early mid middle late end near outside half quarter times minus plus am pm"
)
# They make another thing of the name that they join: Virginia is not West Virginia.
MODIFIERS = _words(
    "north south east west northern southern eastern western central upper lower inner outer new"
    " old great greater little lesser royal national state left right jr sr"
)
# No rule may add or drop one of these.
DECISIVE = NEGATIONS | HEDGES | BOUNDS | MODIFIERS
