"""The English words that cases are built with: those that say nothing, and stocks of names."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.replace("_", " ") for word in text.split())


COMMON = frozenset(
    _words("""a an the of in on at to for from by with as into onto about over under between and or
    but if than then that this these those it its they them their there he him his she her we us
    our you your i me my is are was were be been being am do does did done have has had can could
    will would shall should must might not no what which who whom whose when where why how many
    much some any all each other another such also so very more most only just up out s t st nd rd
    th during after before within per name named called type kind get""")
)
# Words that say what sort of thing a name is of. They stay when the rest of it is replaced.
HEADS = frozenset(
    _words("""academy act agency airport association avenue award bank bay board bridge building
    castle center centre church city club college commission committee company corporation council
    county court district foundation freeway fund group hall harbor harbour highway hospital hotel
    house inc institute insurance island islands lake lane library limited llc ltd mall market
    mount museum park partners plc press prize river road school society square stadium station
    street theater theatre tower treaty trust university valley""")
)
TITLES = frozenset(
    _words("""mr mrs ms dr prof professor sir lord lady king queen prince general colonel captain
    major governor president senator judge bishop pope""")
)
WOMEN = _words("""Alice Amanda Amina Ana Angela Anna Anne Barbara Carmen Caroline Catherine Clara
    Claire Diana Elena Elizabeth Emily Emma Fatima Frances Grace Hannah Helen Ingrid Irene Jane
    Jennifer Joan Julia Karen Laura Leila Linda Lisa Lucy Margaret Maria Marta Mary Mei Miriam Nadia
    Naomi Nina Olivia Patricia Priya Rachel Rebecca Rosa Ruth Sarah Sofia Susan Teresa Yuki""")
MEN = _words("""Adam Ahmed Alan Albert Alexander Andrew Anthony Arthur Benjamin Brian Carl Carlos
    Charles Christopher Daniel David Edward Eric Felix Francis Frank Frederick George Hans Henry
    Hugo Ivan Jacob James Jean Johann John Jonathan Joseph Kenji Kevin Louis Lucas Marcus Mark
    Martin Matthew Michael Nicholas Oliver Omar Patrick Paul Peter Philip Pierre Rahul Richard
    Robert Samuel Simon Stephen Thomas Victor Walter William""")
SURNAMES = _words("""Abbott Aldridge Alvarez Ashworth Barlow Becker Bellamy Bennett Brandt Brennan
    Calloway Carver Castillo Chandler Conway Crawford Dalton Delgado Donovan Dumont Ellison Everett
    Farrell Ferraro Fischer Fletcher Fournier Garland Gibbons Goddard Hadley Halloran Hartmann
    Hayward Hendricks Holloway Ingram Iverson Jarvis Jensen Keller Kendall Kowalski Lambert Langley
    Larsen Laurent Lindqvist Lowell Maddox Marchand Mercer Merritt Moreau Moretti Navarro Norwood
    Novak Oakley Okafor Osborne Pearce Pereira Prescott Quinlan Radcliffe Ramsey Redfern Reinhardt
    Renard Rowland Salazar Sandoval Sawyer Schreiber Sheridan Sinclair Sutton Talbot Thornton Tierney
    Underwood Vance Varga Vaughan Vogel Wakefield Warner Weller Whitaker Winslow Yates Ziegler""")
_NATIONS = [
    pair.split("/")
    for pair in _words("""Austria/Austrian Australia/Australian Belgium/Belgian Brazil/Brazilian
    Britain/British Canada/Canadian Chile/Chilean China/Chinese Denmark/Danish Egypt/Egyptian
    England/English Finland/Finnish France/French Germany/German Greece/Greek Hungary/Hungarian
    India/Indian Ireland/Irish Italy/Italian Japan/Japanese Kenya/Kenyan Korea/Korean Mexico/Mexican
    Netherlands/Dutch Norway/Norwegian Peru/Peruvian Poland/Polish Portugal/Portuguese
    Russia/Russian Scotland/Scottish Spain/Spanish Sweden/Swedish Switzerland/Swiss Thailand/Thai
    Turkey/Turkish Vietnam/Vietnamese Wales/Welsh""")
]
COUNTRY_OF = {people.lower(): country.lower() for country, people in _NATIONS}
MONTHS = _words("""January February March April May June July August September October November
    December""")
LANGUAGES = _words("""Arabic Chinese Danish Dutch English French German Greek Hebrew Italian Japanese
    Korean Latin Persian Polish Portuguese Russian Spanish Swedish Turkish""")
# A word of one of these is replaced by another of the first that has it.
CLASSES = (
    MONTHS,
    _words("Monday Tuesday Wednesday Thursday Friday"),
    _words("Mondays Tuesdays Wednesdays Thursdays Fridays"),
    _words("Saturday Sunday"),
    _words("Africa Asia Europe"),
    LANGUAGES,
    tuple(country for country, _ in _NATIONS if country != "Netherlands"),
    tuple(people for _, people in _NATIONS),
    _words("""Amsterdam Antwerp Barcelona Berlin Brussels Copenhagen Dublin Frankfurt Geneva Hamburg
    Lisbon Lyon Madrid Milan Munich Oslo Paris Prague Rome Stockholm Vienna Warsaw Zurich"""),
    _words("Birmingham Bristol Cardiff Edinburgh Glasgow Leeds Liverpool London Manchester"),
    _words("""Atlanta Austin Baltimore Boston Chicago Dallas Denver Detroit Houston Miami
    Philadelphia Phoenix Pittsburgh Portland Seattle"""),
    _words("""Arizona California Colorado Delaware Florida Illinois Maryland Massachusetts Michigan
    Nevada Ohio Oregon Pennsylvania Texas Utah Vermont Virginia"""),
    _words("Bangkok Beijing Delhi Jakarta Manila Mumbai Osaka Seoul Shanghai Singapore Tokyo"),
    _words("red green blue yellow white purple"),
    _words("hourly daily weekly monthly quarterly annually"),
)
MAILBOXES = _words("accounts admin care contact desk enquiries hello help info office service team")
