import subprocess
import sys

import pytest

from namesake.items.item import Item
from namesake.templates.english.words import split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Mary-Jane met O'Neil and Ima in Jan.", "Mary-Jane met O'Neil and Ima in Jan ."),
        ("She\u2019s sure he can't, shes not", "She \u2019s sure he ca n't , she s not"),
        ("I'm told they dont want James' hat", "I 'm told they do nt want James ' hat"),
        ("'Jose\u0301's--gone!'", "' Jose\u0301 's - - gone ! '"),
    ],
)
def test_words_are_split_from_their_clitics_and_punctuation(text, words):
    assert [word.text for word in split_words(Item("a", text, "", ()))] == words.split()


@pytest.mark.long
def test_templates_need_no_heavy_library():
    program = """
import sys
import namesake.items.read, namesake.names.table
from namesake.items.item import Item
from namesake.templates.build import Builder
texts = ["{name} said {subject} is late.", "Kai lost his keys."]
assert len(Builder().build([Item(text, text, "", ()) for text in texts])[0]) == 2
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"torch", "transformers", "spacy", "sklearn", "statsmodels", "matplotlib", "snakemake"}
    assert heavy.isdisjoint(loaded)
