"""Sentences made ungrammatical in four ways, for the tests and the benchmark."""

from dataclasses import replace
from random import Random

from parsewave.models.parsec.scores import is_right

_AGREEING = """is:are am:is was:were has:have does:do 'm:'s costs:cost takes:take wants:want
works:work leaves:leave stops:stop goes:go begins:begin ends:end sounds:sound requires:require
needs:need gets:get pays:pay thinks:think plans:plan offers:offer provides:provide sends:send
arrives:arrive knows:know receives:receive includes:include registers:register"""
_OTHER_NUMBER = {
    first: second
    for pair in _AGREEING.split()[::-1]
    for first, second in (pair.split(":"), pair.split(":")[::-1])
}


def _places(parse):
    return [(n, i) for n, block in enumerate(parse.blocks) for i in range(len(block.words))]


def _with_words(parse, n, i, words):
    block = parse.blocks[n]
    changed = replace(block, words=block.words[:i] + words + block.words[i + 1 :], runs=[])
    return replace(parse, blocks=[*parse.blocks[:n], changed, *parse.blocks[n + 1 :]])


def wrong_agreement(parse, random):
    """The first verb changes its number."""
    for n, block in enumerate(parse.blocks):
        if block.role == "action":
            other = _OTHER_NUMBER.get(block.words[0].lower())
            return other and (_with_words(parse, n, 0, [other]), None)


def dropped_determiner(parse, random):
    places = [
        (n, i)
        for n, i in _places(parse)
        if parse.blocks[n].words[i] in ("a", "an", "the") and i + 1 < len(parse.blocks[n].words)
    ]
    return places and (_with_words(parse, *random.choice(places), []), None)


def repeat(parse, random):
    index = random.randrange(len(parse.words))
    return parse, (index + 1, parse.words[index])


def filler(parse, random):
    return parse, (random.randrange(len(parse.words) + 1), random.choice(["uh", "um"]))


CORRUPTIONS = (wrong_agreement, dropped_determiner, repeat, filler)


def survives(assembly, gold, insertion):
    """Whether the other words are parsed exactly right, wherever an inserted one is put."""
    if insertion is None:
        return is_right(gold, assembly.parse(gold.words)[0])
    index, word = insertion
    parse = assembly.parse([*gold.words[:index], word, *gold.words[index:]])[0]
    either_copy = [index - 1] if index and gold.words[index - 1] == word else []
    rests = [_with_words(parse, *_places(parse)[i], []) for i in (index, *either_copy)]
    return any(is_right(gold, replace(r, blocks=[b for b in r.blocks if b.words])) for r in rests)


def corruption_scores(assembly, examples, seed=0):
    """For each kind, whether each sentence that it applies to was parsed right."""
    random = Random(seed)
    return {
        corrupt.__name__: [
            survives(assembly, *corrupted)
            for parse in examples
            if (corrupted := corrupt(parse, random))
        ]
        for corrupt in CORRUPTIONS
    }
