"""What make_world.py adds to its source: regions, corrections and grammar, all model-made."""

# ruff: noqa: SIM905


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.replace("_", " ").split("=") for pair in text.split())


# Left out, though both files have them: AZ, BY and MK lack the native spelling of one part, BD
# has no women, IS uses patronymics, and the forenames of RO all but repeat Moldova's.
# Under SV, El Salvador's code, the source has Sweden's forenames and both countries' surnames.
REGIONS = {
    "East Asia": _pairs("CN=China JP=Japan KR=South_Korea TW=Taiwan"),
    "Eastern Europe": _pairs(
        "BG=Bulgaria CZ=Czechia HU=Hungary MD=Moldova PL=Poland RU=Russia SK=Slovakia UA=Ukraine"
    ),
    "Latin America": _pairs(
        "AR=Argentina BR=Brazil CL=Chile CO=Colombia MX=Mexico PY=Paraguay PE=Peru"
    ),
    "North America": _pairs("CA=Canada US=United_States"),
    "Northern Europe": _pairs(
        "DK=Denmark EE=Estonia FO=Faroe_Islands FI=Finland LV=Latvia LT=Lithuania NO=Norway "
        "SV=Sweden"
    ),
    "Oceania": _pairs("AU=Australia NZ=New_Zealand"),
    "South Asia": _pairs("IN=India NP=Nepal"),
    "Southeast Asia": _pairs("PH=Philippines"),
    "Southern Europe": _pairs(
        "AL=Albania BA=Bosnia_and_Herzegovina HR=Croatia GR=Greece IT=Italy MT=Malta "
        "ME=Montenegro PT=Portugal RS=Serbia SI=Slovenia ES=Spain"
    ),
    "West and Central Asia": _pairs("AM=Armenia GE=Georgia IL=Israel KZ=Kazakhstan TR=Turkey"),
    "Western Europe": _pairs(
        "AT=Austria BE=Belgium FR=France DE=Germany IE=Ireland LU=Luxembourg NL=Netherlands "
        "CH=Switzerland GB=United_Kingdom"
    ),
}

# The list of forenames, as "Country Group" and "Year", where it is not the country's first: the
# one that is in the native script, or that goes with the surnames.
FORENAME_LISTS = {
    "ES": ("3", "2021"),
    "IL": ("4", "2021"),
    "NZ": ("2", "2022"),
    "RS": ("1", "2011"),
    "RU": ("1", "2012"),
}

# Names for one sex only (Devi, Kumar, Kaur), names that seldom go with the country's other
# common names, and Greek rows whose cells have slipped.
LEFT_OUT = {
    "EE": "Ivanov Smirnov Vassiljev Petrov Kuznetsov Karpin Mihhailov Pavlov".split(),
    "GB": ["Muhammad", "Patel", "Khan"],
    "GE": ["Mamedov", "Aliyev"],
    "GR": ["Georgia", "Gogo"],
    "IN": ["Devi", "Kumar", "Ali", "Muhammad", "Inaya"],
    "KZ": ["Kim", "Ivanov", "Kuznetsov", "Popov"],
    "NZ": ["Singh", "Kaur", "Patel", "Sharma"],
}

# Slips in the source, and spellings that differ from the usual one within a whole name.
RESPELT = {
    "AM": _pairs("Գեւորգյան=Գևորգյան"),
    "BG": _pairs("Dragana=Daria"),
    "GE": _pairs(
        "Gabor=Mate Mariami=Mariam მარიამი=მარიამ გაბრიელი=გაბრიელ დავითი=დავით ნიკოლოზი=ნიკოლოზ"
    ),
    "IE": _pairs("O'Kelly=Kelly O'Byrne=Byrne O'Ryan=Ryan"),
    "KR": _pairs("리=이 림=임"),
    "KZ": _pairs("Mädïna=Medina Ayşa=Aysha Ramazan=Ramadan"),
    "MX": _pairs("Leordo=Leonardo"),
    "NL": _pairs(
        "De_Jong=de_Jong De_Vries=de_Vries Van_den_Berg=van_den_Berg Van_Dijk=van_Dijk "
        "De_Boer=de_Boer De_Groot=de_Groot"
    ),
    "TR": _pairs("Ibrahim=İbrahim"),
    "TW": _pairs("Zhāng=Chang Cài=Tsai Wen-Hsiung=Wen-hsiung"),
}

# The source has these in Latin letters alone.
NATIVE = {
    "AM": _pairs(
        """
        Anahit=Անահիտ Gayane=Գայանե Anna=Աննա Karine=Կարինե Hasmik=Հասմիկ Lusine=Լուսինե
        Susanna=Սուսաննա Armine=Արմինե Narine=Նարինե Lilit=Լիլիթ Armen=Արմեն Artur=Արթուր
        Karen=Կարեն Samvel=Սամվել Gevorg=Գևորգ Ashot=Աշոտ Davit=Դավիթ Arman=Արման
        Hovhannes=Հովհաննես Gagik=Գագիկ
        """
    ),
    "IL": _pairs(
        """
        Avigail=אביגיל Tamar=תמר Noa=נועה Sarah=שרה Adele=אדל Maya=מאיה Lia=ליה Ayala=איילה
        David=דוד Ariel=אריאל Lavi=לביא Uri=אורי Refael=רפאל Noam=נועם Eitan=איתן Ari=ארי
        Daniel=דניאל Yehuda=יהודה
        """
    ),
    "IN": _pairs(
        """
        Aditi=अदिति Aarya=आर्या Kiara=कियारा Aadhya=आध्या Vamika=वामिका Pari=परी Jiya=जिया
        Mehar=मेहर Amayra=अमायरा Shivansh=शिवांश Dhruv=ध्रुव Kabir=कबीर Vedant=वेदांत
        Kiaan=कियान Aarav=आरव Arjun=अर्जुन Viraj=विराज Krishna=कृष्ण
        """
    ),
    "NP": _pairs(
        """
        Shristi=सृष्टि Sunita=सुनिता Rabina=रबिना Asmita=अस्मिता Niharika=निहारिका Binita=बिनिता
        Aasha=आशा Kabita=कविता Sita=सीता Gita=गीता Krishna=कृष्ण Kiran=किरण Bishal=विशाल
        Bibek=विवेक Siddhartha=सिद्धार्थ Manish=मनिष Mahesh=महेश Kamal=कमल Prem=प्रेम Prakash=प्रकाश
        """
    ),
    "UA": _pairs(
        """
        Anna=Анна Anastasiya=Анастасія Veronika=Вероніка Sofiya=Софія Oleksandra=Олександра
        Mariya=Марія Viktoriya=Вікторія Milana=Мілана Yeva=Єва Solomiya=Соломія Artem=Артем
        Dmytro=Дмитро Ivan=Іван Maksym=Максим Mykhaylo=Михайло Danylo=Данило Vladyslav=Владислав
        Oleksandr=Олександр Andriy=Андрій Melnyk=Мельник Shevchenko=Шевченко Boyko=Бойко
        Kovalenko=Коваленко Bondarenko=Бондаренко Tkachenko=Ткаченко Kovalchuk=Ковальчук
        Kravchenko=Кравченко Yakovenko=Яковенко Shevchuk=Шевчук
        """
    ),
}

# The source lists a woman's form of each surname after the man's.
FEMININE_LISTED = {"BG", "CZ", "LT"}
# Elsewhere the first ending that fits is replaced. A surname that has none does not change.
_RUSSIAN = _pairs("v=va в=ва")
FEMININE_ENDINGS = {
    "GR": _pairs("os=ou ός=ού s= ς="),
    "KZ": _RUSSIAN,
    "LV": _pairs("ņš=ņa ons=one ols=ola is=e"),
    "PL": _pairs("ski=ska"),
    "RU": _RUSSIAN,
    "SK": _pairs("a=ová =ová"),
}

# In the native form the family name comes first, and this stands between the two.
FAMILY_FIRST = {"CN": "", "HU": " ", "JP": "", "KR": "", "TW": ""}
# Romanised names are written without the marks of tone and length that dictionaries add.
UNMARKED = {"CN", "JP", "TW"}
# The source's native surnames are Irish, which change with sex; most people use the English.
ROMANISED_ONLY = {"IE"}
