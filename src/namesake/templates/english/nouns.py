"""Nouns for beings that a pronoun can stand for, and capitalised words that name no person."""

from namesake.templates.english.grammar import Gender, word_set
from namesake.templates.english.lexicon import WORDS, is_plural

TITLES = word_set("mr mrs ms mx dr prof")
_FEMALE = word_set("""
    actress aunt auntie babe ballerina bride bridesmaid chick daughter diva duchess empress female
    fiancee gal girl girlfriend goddess grandma granddaughter grandmother granny heroine hostess
    housewife lady lass ma madam maid mama mistress mom momma mommy mother mrs ms mum niece nun
    princess queen schoolgirl sis sister stepdaughter stepmom stepmother stepsister stewardess
    tomboy waitress widow wife witch woman gf
""")
_MALE = word_set("""
    bachelor boy boyfriend bro brother cowboy dad daddy dude father fella gentleman grandfather
    grandpa grandson groom guy hubby husband king lad lord male man monk mr nephew papa playboy
    priest prince schoolboy sir son stepbrother stepdad stepfather stepson uncle waiter widower bf
""")
_EITHER = word_set("""
    accountant acquaintance actor admirer adult adviser advisor agent aide announcer applicant
    architect assailant assistant athlete attacker attendant attorney author baby babysitter baker
    banker barber barista bartender beggar bestie boss bouncer buddy builder bully burglar butcher
    buyer candidate captain caregiver carpenter cashier celebrity cheater chef child classmate
    cleaner clerk client clown coach colleague companion competitor conductor consultant contractor
    cop counselor cousin coworker criminal crush customer dancer date dealer defendant designer
    detective director doctor dr driver editor employee employer enemy engineer ex expert
    exterminator farmer fiance fighter firefighter foe freshman friend gardener governor grandchild
    grandparent groomer guard guest hairdresser host individual infant inspector instructor intern
    interviewer intruder investigator janitor judge kid kidnapper killer landlord lawyer leader
    lifeguard lover manager mate mayor mechanic member mentor minister mugger murderer mx nanny
    neighbor neighbour newborn nurse officer official opponent owner painter pal parent partner
    passenger pastor patient pedestrian peer performer perpetrator person photographer pilot pitcher
    player plumber preacher president principal prisoner producer prof professor prosecutor
    publisher pupil realtor recruiter referee relative reporter representative rival robber roommate
    runner secretary seller senator server sheriff sibling singer sitter soldier somebody someone
    speaker spouse stalker stranger student supervisor surgeon suspect teacher teammate teen
    teenager teller tenant thief toddler trainer tutor twin umpire vendor vet veteran victim villain
    visitor volunteer waitperson winner witness worker writer
""")
ANIMALS = word_set("""
    animal bear bird bunny cat cow dog hamster horse kitten kitty monkey pet pig pony pup puppy
    rabbit
""")
DEPENDANTS = ANIMALS | word_set("baby child infant kid newborn patient toddler")
_NOT_BEINGS = word_set("""
    list fist wrist waist assist exist insist resist twist checklist playlist moist mist persist
    heist wishlist
""")
GROUPS = word_set("""
    people children men women others other police family team class group crowd band staff couple
    company audience everyone everybody crew gang committee army government
    jury public community club folks
""")

PLACES = word_set("""
    africa alabama alaska america arizona asia atlanta australia boston brazil britain california
    canada chicago china colorado denver egypt england europe florida france germany greece hawaii
    hollywood ireland italy jamaica japan kenya korea london mexico miami nevada ohio oregon paris
    rome russia scotland seattle spain texas tokyo utah vegas york
    arkansas connecticut delaware idaho illinois india indiana iowa kansas kentucky louisiana maine
    maryland massachusetts michigan minnesota mississippi missouri nebraska oklahoma orlando
    pennsylvania tennessee vermont washington wisconsin wyoming
""")
MONTHS = word_set("""
    january february march april may june july august september october november december
""")
NOT_PEOPLE = word_set("""
    monday tuesday wednesday thursday friday saturday sunday christmas easter halloween thanksgiving
    valentine hanukkah ramadan diwali olympics god christ jesus bible christianity islam earth
    american arabic asian british chinese english european french german greek indian irish italian
    japanese jewish korean latin mexican muslim russian spanish thai catholic
    amazon apple costco disney disneyland ebay facebook google harvard instagram iphone mcdonald
    mcdonalds microsoft netflix nike nintendo playstation starbucks target twitter uber walmart xbox
    youtube others other person
""")


def is_being(word: str) -> bool:
    """Return whether the word is a singular noun for a person or a pet."""
    head = word.rpartition("-")[2] if "-in-law" not in word else word.partition("-")[0]
    if head in _EITHER or head in DEPENDANTS or gender_of_noun(word):
        return True
    # An uncommon word with the ending of an agent noun is safest taken for one.
    endings = ("ist", "cian", "rian", "dian") + (() if head in WORDS else ("er", "or", "ee", "ant"))
    return head.endswith(endings) and head not in _NOT_BEINGS


def is_several(word: str) -> bool:
    """Return whether the word stands for more than one person."""
    return word in GROUPS or (is_plural(word) and is_being(word[:-1]))


def gender_of_noun(word: str) -> Gender | None:
    for part in word.split("-"):
        if part in _FEMALE or part.endswith("woman"):
            return "she"
        if part in _MALE or (part.endswith("man") and part not in _NOT_MEN):
            return "he"
    return None


_NOT_MEN = word_set("human german roman freshman ottoman talisman shaman inhuman superhuman")
