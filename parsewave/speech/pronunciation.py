"""English pronunciations for the aligner, guessed where its dictionary has none."""

import re
import unicodedata
from collections.abc import Callable
from itertools import count, islice, product, takewhile

from parsewave.speech.tokens import normalise

Lookup = Callable[[str], str | None]

_MAX_VARIANTS = 6
_SHORTEST_BORROWED_WORD = 4
_LONGEST_SPOKEN_NUMBER = 12
_LONGEST_INITIALISM = 5
_SIGNS = {"&": "and", "%": "percent", "$": "dollars", "£": "pounds", "€": "euros"}
_SOUNDS = dict(
    rule.split("=")
    for rule in (
        "tion=SH AH N,ing=IH NG,est=AH S T,igh=AY,'ll=AH L,n't=AH N T,'s=Z,ch=CH,sh=SH,th=TH,ph=F,"
        "ck=K,ng=NG,qu=K W,wh=W,ee=IY,ea=IY,ie=IY,ey=IY,oo=UW,ou=AW,ow=OW,oa=OW,ai=EY,ay=EY,oi=OY,"
        "oy=OY,au=AO,aw=AO,er=ER,ir=ER,ur=ER,ar=AA R,or=AO R,ce=S,a=AE,b=B,c=K,d=D,e=EH,f=F,g=G,"
        "h=HH,i=IH,j=JH,k=K,l=L,m=M,n=N,o=AA,p=P,q=K,r=R,s=S,t=T,u=AH,v=V,w=W,x=K S,y=IY,z=Z"
    ).split(",")
)


def pronunciations(word: str, lookup: Lookup) -> list[str]:
    """Ways to say a written word, as phones with spaces between. Never empty."""
    plain = unicodedata.normalize("NFKD", normalise(word)).replace("£", "$").replace("€", "$")
    plain = re.sub(r"^\$(.+)", r"\1$", plain.encode("ascii", "ignore").decode())
    if listed := _listed(plain, lookup):
        return listed
    parts = re.findall(r"\d+(?:st|nd|rd|th)|\d+(?:,\d{3})*(?:\.\d+)?|[a-z']+|[$%&]", plain)
    options = [_say(part, lookup) for part in parts]
    variants = [" ".join(phones).strip() for phones in islice(product(*options), _MAX_VARIANTS)]
    if word.isupper() and plain.isalpha() and len(plain) <= _LONGEST_INITIALISM:
        variants.append(" ".join(_listed(f"{letter}.", lookup)[0] for letter in plain))
    return [phones or "AH" for phones in variants]


def _listed(word: str, lookup: Lookup) -> list[str]:
    names = (word if number == 1 else f"{word}({number})" for number in count(1))
    return [str(phones) for phones in takewhile(bool, map(lookup, names))]


def _say(part: str, lookup: Lookup) -> list[str]:
    if not part[0].isdigit():
        return _listed(_SIGNS.get(part, part), lookup) or [_guess(part, lookup)]
    readings = (re.findall("[a-z]+", reading) for reading in _number_readings(part))
    return [" ".join(_say(word, lookup)[0] for word in reading) for reading in readings]


def _number_readings(number: str) -> list[str]:
    from num2words import num2words

    digits = number.replace(",", "").rstrip("stndrh")
    if len(digits) > _LONGEST_SPOKEN_NUMBER:
        return [" ".join(num2words(digit) for digit in digits if digit != ".")]
    if number[-1].isalpha():
        return [num2words(int(digits), to="ordinal")]
    readings = [num2words(digits), num2words(digits).replace(" and ", " ")]
    if len(number) == 4 and number.isdigit():
        readings.insert(0, num2words(int(number), to="year"))
    return list(dict.fromkeys(readings))


def _guess(word: str, lookup: Lookup) -> str:
    """From the left, the longest stretch that is a listed word, else a spelling rule."""
    phones: list[str] = []
    while word and not (phones and word == "e"):
        sounds, length = "", 1
        for end in range(min(len(word), 20), 0, -1):
            borrowed = lookup(word[:end]) if end >= _SHORTEST_BORROWED_WORD else None
            if found := borrowed or _SOUNDS.get(word[:end]):
                sounds, length = found, end
                break
        phones += sounds.split()[sounds.split()[:1] == phones[-1:] :]  # a doubled sound is one
        word = word[length:]
    return " ".join(phones)
