"""Notes and errors on standard error."""

import re
import sys

# The library's remedies name Python arguments; these are the options that do the same.
_TRANSLATIONS = {
    r"Ordinal\(levels=\[.*?\]\)": "--levels COLUMN=low,high",
    r"Binary\(asymmetric=True, present=(.*?)\)\.": r"--present COLUMN=\1.",
    r"Tags\(separator=';'\)": "--tags 'COLUMN=;'",
    r"columns=\{(.*?): 'ignore'\}": r"--ignore \1",
    r"declare the column nominal": "use --kind COLUMN=nominal",
    r"missing='distinct'": "--missing distinct",
    r"undefined=": "--undefined",
    r"weights='(\w+)'": r"--weights \1",
    r"\bdims\b": "--dims",
    r"sqrt=True usually": "Leaving out --no-sqrt usually",
    r"as a timedelta": "with a unit, such as 30d",
}


def say(message: str) -> None:
    printable = "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
    print(f"gowerkit: {printable}", file=sys.stderr)


def in_command_terms(message: str) -> str:
    for python, option in _TRANSLATIONS.items():
        message = re.sub(python, option, message)
    return message
