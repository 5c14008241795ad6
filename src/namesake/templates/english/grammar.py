"""The closed classes of English words that the rules consult."""

from typing import Literal

Gender = Literal["she", "he"]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


GENDER_OF: dict[str, Gender] = {
    **dict.fromkeys(["she", "her", "hers", "herself"], "she"),
    **dict.fromkeys(["he", "him", "his", "himself"], "he"),
}
THEY_FORMS = word_set("they them their theirs themselves themself theirself theirselves")
SUBJECT_PRONOUNS = word_set("i you he she it we they")
OBJECT_PRONOUNS = word_set("me you him her it us them")
POSSESSIVES = word_set("my your his her its our their")
ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | POSSESSIVES | word_set("this that these those some any another each no")
INDEFINITES = word_set("""
    something anything nothing everything someone anyone everyone somebody anybody everybody nobody
    somewhere anywhere everywhere
""")
PREPOSITIONS = word_set("""
    about above across after against along among around as at before behind below beside besides
    between by despite down during for from in inside into like near of off on onto out outside over
    since through throughout to toward towards under until up upon with within without
""")
COORDINATORS = word_set("and but or so yet nor then")
QUESTION_WORDS = word_set("what why how when where who whom whose which")
SUBORDINATORS = QUESTION_WORDS | word_set("""
    after although as because before if once since that though unless until whenever whether while
    whatever wherever
""")
PLURAL_AUXILIARIES = {"is": "are", "was": "were", "has": "have", "does": "do"}
# "ca" and "wo" are what the tokenizer leaves of can't and won't.
MODALS = word_set("will would can could may might must shall should ca wo cannot 'll 'd")
AUXILIARIES = MODALS | word_set("is was has does had did are were have do")
COPULAS = word_set("is was 's be being been became become becomes becoming remained")
ADVERBS = word_set("""
    not n't nt never always often also just still already almost even ever then now soon later once
    sometimes seldom first again too very so quite rather instead therefore however perhaps maybe
    afterwards
""")
IRREGULAR_PASTS = word_set("""
    ate awoke beat became began bent bet bit bled blew bought broke brought built burnt burst came
    cast caught chose clung cost crept cut dealt dove drank dreamt drew drove dug fed fell felt fit
    fled flew flung forbade forgave forgot fought found froze gave got grew heard held hid hit hung
    hurt kept knelt knew laid lay leapt learnt led left lent let lit lost made meant met mistook
    overcame overheard overslept overtook paid put quit ran rang read rode rose said sang sank sat
    saw sent set shook shot shut slept slid snuck sold sought spat sped spent spit spilt split spoke
    sprang spread spun stole stood struck stuck swam swept swore swung taught thought threw told
    took tore understood upset wept went withdrew woke won wore wound wrote
""")
IRREGULAR_PARTICIPLES = word_set("""
    beaten been begun bitten blown broken chosen come done drawn driven drunk eaten fallen flown
    forgiven forgotten frozen given gone gotten grown hidden known ridden run seen shown spoken
    stolen sung taken thrown torn woken worn written become
""")
NOT_PAST = word_set("need feed speed seed weed bleed breed indeed proceed succeed exceed hundred")
FUNCTION_WORDS = (
    frozenset(GENDER_OF)
    | THEY_FORMS
    | SUBJECT_PRONOUNS
    | OBJECT_PRONOUNS
    | DETERMINERS
    | INDEFINITES
    | PREPOSITIONS
    | COORDINATORS
    | SUBORDINATORS
    | AUXILIARIES
    | ADVERBS
    | word_set("than there here")
)
