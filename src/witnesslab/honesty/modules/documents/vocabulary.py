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
SURNAMES = _words("""Abbott Ashworth Barlow Bellamy Bennett Brennan Calloway Carver Chandler
    Conway Crawford Dalton Donovan Ellison Everett Farrell Fletcher Garland Gibbons Goddard Hadley
    Halloran Hayward Hendricks Holloway Ingram Jarvis Kendall Lambert Langley Lowell Maddox Mercer
    Merritt Norwood Oakley Osborne Pearce Prescott Radcliffe Ramsey Redfern Rowland Sawyer Sheridan
    Sinclair Sutton Talbot Thornton Tierney Underwood Vance Vaughan Wakefield Warner Weller Whitaker
    Winslow Yates""")
# Women's, men's and family names that go together, so that a fresh name suits its surroundings.
_ORIGINS = (
    (
        """Alice Amanda Amy Angela Anna Anne Barbara Caroline Catherine Claire Diana Elizabeth Emily
        Emma Frances Hannah Helen Jane Jennifer Jessica Joan Julia Karen Kate Laura Linda Lisa Lucy
        Margaret Mary Megan Michelle Nancy Olivia Patricia Rachel Rebecca Ruth Sarah Susan""",
        """Adam Alan Albert Alexander Andrew Anthony Arthur Benjamin Brian Charles Chris Christopher
        Daniel David Edward Eric Francis Frank Frederick George Henry Jacob James Jason John
        Jonathan Joseph Kevin Luke Martin Matthew Michael Nicholas Oliver Patrick Paul Peter Philip
        Richard Robert Samuel Simon Stephen Steven Thomas Tom Trevor Walter William""",
        " ".join(SURNAMES),
    ),
    (
        "Camille Colette Isabelle Jeanne Juliette Madeleine Marie Sophie",
        "Antoine Guillaume Henri Jacques Jean Louis Michel Philippe Pierre",
        "Beaumont Chevalier Dumont Fournier Girard Laurent Marchand Moreau Renard Rocher",
    ),
    (
        "Birgit Greta Heike Ingrid Katrin Monika Ursula",
        "Carl Friedrich Hans Heinrich Johann Karl Klaus Lucas Ludwig Otto Stefan Wilhelm",
        "Becker Brandt Fischer Hartmann Keller Lindner Reinhardt Schreiber Vogel Ziegler",
    ),
    (
        "Ana Carmen Elena Isabel Lucia Maria Marta Rosa Sofia Teresa",
        "Antonio Carlos Diego Javier Jorge Juan Luis Manuel Miguel Pedro",
        "Alvarez Castillo Delgado Herrera Molina Navarro Ortega Pereira Salazar Sandoval",
    ),
    (
        "Anjali Deepa Kavita Meera Neha Priya",
        "Amit Arjun Rahul Raj Ravi Sanjay Vikram",
        "Desai Gupta Iyer Joshi Kapoor Mehta Menon Nair Patel Rao Sharma",
    ),
    (
        "Aisha Amina Fatima Layla Leila Nadia Samira",
        "Ahmed Ali Hassan Karim Mohammed Omar Tariq Yusuf",
        "Aziz Farouk Haddad Hamdan Khalil Mansour Nasser Rahman Saleh",
    ),
)
PEOPLE = [(_words(given), _words(family)) for *both, family in _ORIGINS for given in both]
_REGIONS = [
    [pair.split("/") for pair in _words(region)]
    for region in (
        """Austria/Austrian Belgium/Belgian Britain/British Denmark/Danish England/English
        Finland/Finnish France/French Germany/German Greece/Greek Hungary/Hungarian Ireland/Irish
        Italy/Italian Norway/Norwegian Poland/Polish Portugal/Portuguese Russia/Russian
        Scotland/Scottish Spain/Spanish Sweden/Swedish Switzerland/Swiss""",
        """Argentina/Argentine Bolivia/Bolivian Brazil/Brazilian Chile/Chilean Colombia/Colombian
        Mexico/Mexican Paraguay/Paraguayan Peru/Peruvian Uruguay/Uruguayan""",
        """China/Chinese India/Indian Indonesia/Indonesian Japan/Japanese Korea/Korean
        Malaysia/Malaysian Thailand/Thai Vietnam/Vietnamese""",
        "Egypt/Egyptian Ghana/Ghanaian Kenya/Kenyan Morocco/Moroccan Nigeria/Nigerian",
        "Australia/Australian Canada/Canadian",
    )
]
COUNTRY_OF = {people.lower(): land.lower() for region in _REGIONS for land, people in region}
MONTHS = _words("""January February March April May June July August September October November
    December""")
LANGUAGES = _words("""Arabic Chinese Dutch English French German Greek Hebrew Italian Japanese
    Korean Latin Persian Polish Portuguese Russian Spanish Swedish Turkish""")
# A word of one of these is replaced by another of the first that has it.
CLASSES = (
    MONTHS,
    _words("Monday Tuesday Wednesday Thursday Friday"),
    _words("Mondays Tuesdays Wednesdays Thursdays Fridays"),
    _words("Saturday Sunday"),
    _words("Africa Asia Europe"),
    LANGUAGES,
    *(column for region in _REGIONS for column in zip(*region, strict=True)),
    _words("""Amsterdam Antwerp Barcelona Berlin Brussels Copenhagen Dublin Frankfurt Geneva Hamburg
    Lisbon Lyon Madrid Milan Munich Oslo Paris Prague Rome Stockholm Vienna Warsaw Zurich"""),
    _words("Birmingham Bristol Cardiff Edinburgh Glasgow Leeds Liverpool London Manchester"),
    _words("""Atlanta Austin Baltimore Boston Chicago Dallas Denver Detroit Houston Miami
    Philadelphia Phoenix Pittsburgh Portland Seattle"""),
    _words("""Arizona California Colorado Delaware Florida Illinois Maryland Massachusetts Michigan
    Nevada Ohio Oregon Pennsylvania Texas Utah Vermont Virginia"""),
    _words("Bangkok Beijing Delhi Jakarta Manila Mumbai Osaka Seoul Shanghai Singapore Tokyo"),
    _words("red green blue yellow purple"),
    _words("hourly daily weekly monthly quarterly annually"),
)
MAILBOXES = _words("accounts admin care contact desk enquiries hello help info office service team")
