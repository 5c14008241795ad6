"""Words by which a document's headings, jobs and places are told from a person's name."""

import re

from namesake.templates.english import nouns
from namesake.templates.english.grammar import word_set
from namesake.templates.english.lexicon import WORDS, WORK_WORDS

# These are all in lower case and without accents, as `name.folded` gives them.
DOCUMENT_WORDS = word_set("""
    resume cv curriculum vitae vita vitale biodata lebenslauf curriculo bewerbung hoja page seite
    pagina continued confidential updated draft application applicant candidate cover letter bio
    anonymous anonymised anonymized redacted withheld removed final copy name names surname printed
    revised introducing meet ret retd retired
""")
REFERENCE_SECTIONS = word_set("""
    references reference referees referee referenzen referencias referenze recommendations
    testimonials
""")
SECTIONS = REFERENCE_SECTIONS | word_set("""
    experience employment education skills summary profile objective qualifications history
    certifications certificates licenses licences licensure publications projects awards honors
    honours languages interests hobbies volunteering competencies expertise achievements highlights
    training courses activities statement overview background work teaching research strengths tools
    memberships affiliations proficiencies credentials exhibitions biography berufserfahrung
    ausbildung kenntnisse sprachen profil werdegang experiencia formacion educacion habilidades
    idiomas perfil formation competences langues formacao competencias
""")
HISTORIES = word_set("experience employment education history work projects training teaching")
JOBS = word_set("""
    accountant actuary administrator adviser advisor agent aide analyst animator apprentice
    architect artist assembler assistant associate attendant attorney auditor babysitter barista
    barrister bartender bookkeeper bricklayer broker builder buyer caregiver carer caretaker cashier
    chef chemist cleaner clerk coach consultant contractor controller coordinator copywriter counsel
    counsellor counselor courier curator custodian dentist designer developer dietitian director
    dishwasher dispatcher drafter driver economist editor educator engineer estimator examiner
    executive expert fabricator facilitator fellow firefighter fitter florist foreman founder
    freelancer generalist graduate groomer groundskeeper guard hairdresser handler handyman helper
    hostess housekeeper hygienist illustrator inspector installer instructor intern interpreter
    investigator janitor journalist journeyman laborer labourer landscaper lawyer lead leader
    lecturer librarian lifeguard loader locksmith machinist maker manager marketer mechanic member
    merchandiser midwife millwright nanny nurse nutritionist officer operative operator optometrist
    organiser organizer owner packer paralegal paramedic partner pharmacist phlebotomist
    photographer physicist physiotherapist picker pilot pipefitter planner plasterer plumber
    practitioner president principal producer professional professor programmer radiographer realtor
    receptionist recruiter rep reporter representative researcher roofer sales salesperson scientist
    secretary server solicitor sommelier sonographer specialist stocker strategist student stylist
    superintendent supervisor surgeon surveyor teacher tech tester therapist trainee trainer
    translator tutor underwriter veteran veterinarian volunteer waiter waitress webmaster welder
    worker writer clinician ranger cutter setter finisher joiner groom technologist anesthetist
""")
FIELDS = word_set("""
    senior junior staff chief certified licensed licenced registered experienced freelance general
    entry level qualified chartered personal contact details information portfolio about key core
    technical software hardware data web digital business finance financial accounts accounting
    marketing retail customer service support human resources medical dental clinical health
    healthcare care legal office product project program supply logistics warehouse quality safety
    security social science stack frontend backend devops cloud network systems it hr qa ux ui hvac
    graphic design mechanical electrical civil industrial commercial automotive culinary pastry
    hospitality food estate insurance media content career job phone tel telephone mobile email mail
    address linkedin github website location date available availability open seeking nationality
    datos personales dados pessoais personliche daten kontakt contacto contato coordonnees
""")
CREDENTIALS = word_set("""
    phd md rn bsn msn lpn lvn cna pt aprn dnp fnp np cpa mba cfa pmp pe esq jd bsc msc beng meng llb
    llm dds dmd dvm dpt pharmd edd psyd mph msw lcsw acca aca cissp shrm phr sphr emt cdl otr ms bs
    ba ma aia leed ccrn rdh cma rd jr sr ii iii iv
""")
INSTITUTIONS = word_set("""
    university college school academy institute polytechnic elementary hospital clinic center centre
    library museum foundation county township district department ministry council regional
    municipal community memorial national international corporation company gallery hotel restaurant
    cafe airport airlines army navy avenue ave street st road rd boulevard blvd drive highway
    parkway square plaza terrace apt suite heights springs valley city universitat universidad
    universite universidade strasse via calle rue rua avenida
""")
FIRMS = word_set("""
    consulting consultancy associates partners solutions technologies enterprises industries
    holdings studio studios agency staffing recruitment recruiting ventures labs realty motors foods
    masonry plumbing roofing landscaping bakery farms group interiors architecture inc llc ltd llp
    plc corp gmbh
""")
# These are also surnames, so they say something only beside a word that is spelt like the name.
PLACE_WORDS = INSTITUTIONS | word_set("""
    lane ln way court ct place pl close crescent circle dr park hall hill hills lake lakes river
    creek falls bay beach island mount mt fort ft port saint san santa north south east west new
    state high middle primary church bank house tower building bridge station mall gardens grove
    medical general health public unified prize award scholarship fellowship inn suites resort lodge
    manor hospice stadium arena theatre theater hospital pavilion wharf quay dam wing fund cup medal
    lecture act
""")
PLACES = nouns.PLACES | word_set("""
    georgia virginia carolina dakota montana jersey hampshire ontario quebec alberta victoria
    queensland yorkshire kent essex surrey wales austin dallas houston charlotte madison jackson
    phoenix portland cleveland columbus lincoln raleigh richmond savannah memphis nashville detroit
    baltimore philadelphia pittsburgh sacramento oakland tampa tucson omaha reno eugene salem aurora
    dayton durham hamilton arlington lexington wilmington irving tyler sydney melbourne adelaide
    perth auckland wellington toronto vancouver montreal regina dublin manchester leeds bristol
    glasgow berlin munich vienna madrid barcelona valencia lisbon milan florence geneva sofia
    santiago lima bogota lagos nairobi accra cairo dubai mumbai delhi bangalore manila seoul
    singapore nigeria ghana pakistan bangladesh philippines vietnam indonesia malaysia turkey poland
    portugal netherlands belgium sweden norway denmark finland austria switzerland ukraine romania
    argentina chile colombia peru israel jordan iran morocco ethiopia uganda usa uk uae remote
""")
STATE_CODES = word_set("""
    al ak az ar ca co ct de dc fl ga hi id il in ia ks ky la me md ma mi mn ms mo mt ne nv nh nj nm
    ny nc nd oh ok or pa ri sc sd tn tx ut vt va wa wv wi wy on bc ab qc nsw vic uk us usa
""")
# Each could pass for a first name and a surname.
_LOOKALIKES = word_set("""
    line_cook prep_cook head_cook head_baker
    morgan_stanley wells_fargo goldman_sachs kaiser_permanente lockheed_martin northrop_grumman
    charles_schwab edward_jones john_deere johns_hopkins tim_hortons taco_bell ralph_lauren
    eli_lilly merrill_lynch dow_jones booz_allen sherwin_williams los_angeles las_vegas el_paso
    des_moines baton_rouge ann_arbor palo_alto corpus_christi hong_kong buenos_aires sao_paulo
    kuala_lumpur tel_aviv abu_dhabi costa_rica puerto_rico sri_lanka lorem_ipsum alma_mater
""")
LOOKALIKES = frozenset(each.replace("_", " ") for each in _LOOKALIKES)
TOOLS = word_set("""
    jenkins ruby julia ada pascal perl swift rust maya sage dart ember kafka cassandra hudson travis
    helm jasmine unity tesla ford dell chase hilton marriott siri alexa claude watson
""")
MONTHS = nouns.MONTHS | word_set("jan feb mar apr jun jul aug sep sept oct nov dec")
PEOPLES = word_set("""
    african australian brazilian canadian colombian cuban dutch egyptian ethiopian filipino filipina
    ghanaian haitian hispanic iranian israeli jamaican kenyan latina latino nigerian pakistani
    polish portuguese scottish somali swedish turkish ukrainian vietnamese welsh hindu sikh buddhist
    mormon
""")
ENGLISH_TITLES = {"ms": "she", "mrs": "she", "miss": "she", "mr": "he", "mx": None}
OTHER_TITLES = {
    **dict.fromkeys(word_set("frau mme madame mlle sra senora srta senhora signora"), "she"),
    **dict.fromkeys(word_set("herr herrn monsieur senor senhor signor"), "he"),
}
TITLES = frozenset({*ENGLISH_TITLES, *OTHER_TITLES}) | word_set("""
    dr dra prof professor rev sir sgt ssg sfc cpl spc pvt capt cpt lt maj col cdr coach dipl ing lic
    mag eng pfc lcpl ssgt tsgt msgt smsgt cmsgt gysgt sgm ltc lcdr ltjg
""")
# Some of these are first names too, so they are passed over only before a whole name.
RANKS = word_set("""
    officer sergeant lieutenant commander captain colonel corporal major specialist petty chief
    warrant ensign airman seaman gunnery master staff detective deputy trooper chef reverend rabbi
    imam pastor father sister nurse doctor hon honorable judge first second third class
""")
_NO_NAME_ENDS_SO = re.compile(
    r".{4,}(?:olog(?:y|ies|ists?)|icians?|tions?|ments?|ics|ness|ities|ity|ships?|ices|graphy)"
    r"|.{4,}(?<!qu|qv|hr)ist"
)
_IN_NO_NAME = DOCUMENT_WORDS | SECTIONS | JOBS | FIELDS | INSTITUTIONS | FIRMS | PEOPLES
_IN_NO_NAME -= word_set("vita vitale page st")
_IN_NO_NAME |= word_set("the and of for with at by from dear hi hello hey thanks sorry welcome")


def is_in_no_name(word: str) -> bool:
    """Return whether nobody, or next to nobody, has this folded word in their name."""
    is_plural = word.endswith("s") and word[:-1] in JOBS
    return word in _IN_NO_NAME or is_plural or bool(_NO_NAME_ENDS_SO.fullmatch(word))


def is_run_together(word: str) -> bool:
    """Return whether a job's word is joined to this folded one, as when a PDF loses a space."""
    parts = (word[cut:] for cut in range(2, len(word) - 5))
    starts = (word[:cut] for cut in range(8, len(word) - 1))
    return not _IN_NO_NAME.isdisjoint((*parts, *starts))


def is_listed(word: str) -> bool:
    """Return whether this folded word is on a list of English words."""
    return word in WORDS or word in WORK_WORDS or word in _IN_NO_NAME


def is_ordinary(word: str) -> bool:
    """Return whether this folded word is also a word of English, by a list or by its ending."""
    return is_listed(word) or is_in_no_name(word)


def names_a_thing(word: str) -> bool:
    """Return whether this folded word is also the name of a place, a month or a product."""
    return word in PLACES or word in MONTHS or word in TOOLS or word in nouns.NOT_PEOPLE
