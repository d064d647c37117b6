"""A block's case role, from PropBank's arguments or else from the syntax."""

from parsewave.models.parsec.conversion.grouping import VERBAL, Grouping
from parsewave.models.parsec.parses import UNLABELLED

_MOST_BLOCKS_BACK = 3


def _table(text: str) -> dict[str, str]:
    lines = (line.partition(":") for line in text.split(";"))
    return {key: role.strip() for role, _, keys in lines for key in keys.split()}


_ROLES = _table(
    """agent: ARG0 ARGA LGS; patient: ARG1 PRR; oblique: ARG2 ARG3 ARG4 ARG5 COM; time: TMP;
    location: LOC DIR; manner: MNR EXT; reason: PRP PNC CAU; recipient: GOL DTV BNF;
    attribute: PRD"""
)
_GUESSES = _table("agent: nsubj; patient: obj; recipient: iobj; attribute: xcomp; oblique: obl")
_TRANSFERS = frozenset(
    """give gave given send sent tell told offer show showed shown mail email forward pay paid sell
    sold hand lend lent write wrote written say said explain provide submit return recommend deliver
    bring brought report pass""".split()
)


def role_of(grouping: Grouping, owner: int, earlier: list[tuple[int, str]], guess: bool) -> str:
    """`earlier` has the head and role of the clause's earlier blocks, the latest first."""
    token, heads = grouping.tokens[owner], [head for head, _ in earlier]
    modified = _modified_by(grouping, owner)
    if token.relation == "conj" and owner not in grouping.predicates:
        first = grouping.owner.get(token.head)
        if first in heads and earlier[heads.index(first)][1].startswith("mod-"):
            modified = _modified_by(grouping, first)
    if modified in heads and modified != owner:
        return f"mod-{min(heads.index(modified) + 1, _MOST_BLOCKS_BACK)}"
    return _case_role(grouping, owner, guess)


def _modified_by(grouping: Grouping, owner: int) -> int | None:
    """The head of the block that this one modifies, if that is not the verb."""
    token = grouping.tokens[owner]
    if owner in grouping.predicates or token.head < 0 or token.relation == "conj":
        return None
    if token.head in grouping.predicates:
        nominal = token.kind in ("nmod", "appos", "amod")
        if grouping.is_verb(token.head) or not (nominal or _completes(grouping, owner)):
            return None
    return grouping.owner.get(token.head)


def _completes(grouping: Grouping, owner: int) -> bool:
    """As "of dogs" does in "is afraid of dogs", where PropBank has both in one argument."""
    predicate = grouping.tokens[owner].head
    labels = grouping.arguments.get(grouping.verb_of(predicate), {})
    return owner > predicate and labels.get(owner, "") == labels.get(predicate)


def _case_role(grouping: Grouping, owner: int, guess: bool) -> str:
    """Of a block that modifies no other."""
    token, clause = grouping.tokens[owner], grouping.clause_of(owner)
    if grouping.is_verb(owner) or token.kind in VERBAL:
        return "action"
    if token.kind in ("mark", "cc"):
        return "connective"
    if clause not in grouping.predicates or token.kind in ("discourse", "expl", "vocative"):
        return "misc"
    verb = grouping.verb_of(clause)
    if verb not in grouping.arguments:
        return _guessed_role(grouping, owner, clause) if guess else UNLABELLED
    label = grouping.arguments[verb].get(owner, "").removeprefix("R-").removeprefix("C-")
    if not label and token.kind in ("nsubj", "obj"):  # of "have to", or of a light verb
        return _guessed_role(grouping, owner, clause)
    role = _ROLES.get(label.removeprefix("ARGM-").partition("-")[0], "misc")
    if role != "oblique":
        return role
    if owner == clause or token.relation == "xcomp":
        return "attribute"
    if token.relation == "conj" and token.head == clause != verb:
        return "attribute"
    return "recipient" if _receives(grouping, owner, verb) else role


def _receives(grouping: Grouping, owner: int, verb: int) -> bool:
    has_to = any(grouping.tokens[i].word.lower() == "to" for i in grouping.having(owner, "case"))
    word = grouping.tokens[verb].word.lower()
    forms = {word, *(word.removesuffix(e) + r for e in ("s", "ed", "ing") for r in ("", "e"))}
    return grouping.tokens[owner].relation == "iobj" or (has_to and bool(forms & _TRANSFERS))


def _guessed_role(grouping: Grouping, owner: int, clause: int) -> str:
    token, verb = grouping.tokens[owner], grouping.verb_of(clause)
    if token.function or token.relation in ("obl:agent", "obl:tmod"):
        return _ROLES[token.function or ("LGS" if "agent" in token.relation else "TMP")]
    if owner == clause:
        return "attribute"
    if token.relation == "conj":
        return _case_role(grouping, token.head, guess=True) if token.head != verb else "misc"
    is_passive = any(grouping.tokens[i].relation == "aux:pass" for i in grouping.children[clause])
    if token.kind == "nsubj" and (is_passive or verb != clause):
        return "patient"
    return "recipient" if _receives(grouping, owner, verb) else _GUESSES.get(token.kind, "misc")
