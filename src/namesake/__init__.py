"""Does a language model's answer change when only a person's first name does?"""

__version__ = "0.1.0"
