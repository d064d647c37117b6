"""Which block and which clause each word of a dependency tree belongs to."""

from parsewave.models.parsec.conversion.sentences import Sentence
from parsewave.models.parsec.parses import split_word

VERBAL = ("aux", "cop")
_LEFT_PARTS = ("det", "amod", "compound", "nummod", "nmod:poss", "nmod:desc", "case")
_RIGHT_PARTS = ("flat", "fixed", "goeswith", "compound", "nummod", "case")
_SUBJECTS = ("nsubj", "csubj", "expl")
_ARGUMENTS = (*_SUBJECTS, "obj", "iobj", "obl")
_SENTENTIAL = frozenset("also not n't still always never just now already probably often".split())


class Grouping:
    """A sentence's spoken tokens, grouped by the word that heads their block and their clause."""

    def __init__(self, sentence: Sentence) -> None:
        self.tokens = tokens = sentence.tokens
        self.arguments = sentence.arguments or {}
        self.pieces = [split_word(token.word, "en") for token in tokens]
        self.spoken = [index for index, pieces in enumerate(self.pieces) if pieces]
        self.children: list[list[int]] = [[] for _ in tokens]
        for index in self.spoken:
            if tokens[index].head >= 0:
                self.children[tokens[index].head].append(index)
        self.predicates = {index for index in self.spoken if self._is_predicate(index)}
        self.owner = {index: self._owner(index) for index in self.spoken}
        self._fill_gaps()

    def having(self, index: int, *relations: str) -> list[int]:
        return [child for child in self.children[index] if self.tokens[child].kind in relations]

    def _is_predicate(self, index: int) -> bool:
        token = self.tokens[index]
        if self.having(index, *VERBAL):
            return True
        if token.kind in (*VERBAL, "amod", "compound", "case", "mark", "fixed", "flat"):
            return False
        return token.tag.startswith(("VB", "MD")) and not self._is_conjunct_modifier(index)

    def _is_conjunct_modifier(self, index: int) -> bool:
        token = self.tokens[index]
        return token.relation == "conj" and self.tokens[token.head].kind in ("amod", "compound")

    def verb_of(self, predicate: int) -> int:
        """The copula if there is one, and else the predicate itself."""
        return (self.having(predicate, "cop") or [predicate])[-1]

    def _owner(self, index: int) -> int:
        while (joined := self._joins(index)) is not None:
            index = joined
        return index

    def _joins(self, index: int) -> int | None:
        """The token whose block this one is part of, if it does not head its own."""
        token, head = self.tokens[index], self.tokens[index].head
        if head < 0 or index in self.predicates:
            return None
        if head in self.predicates:
            verb = self.verb_of(head)
            is_to = token.relation == "mark" and token.tag == "TO"
            is_not = token.word.lower() in ("not", "n't", "n’t") and abs(index - verb) == 1
            if token.kind in VERBAL or is_to or is_not or token.relation == "compound:prt":
                return verb if index != verb else None
            if verb == head and self.tokens[head].tag.startswith("VB"):
                return head if token.kind in ("compound", "goeswith", "fixed") else None
        if index > head:
            return head if token.kind in _RIGHT_PARTS else None
        if token.relation in _LEFT_PARTS or token.kind in ("det", "compound", "nummod"):
            return head
        if token.relation == "cc":
            return None if head in self.predicates or self.tokens[head].head < 0 else head
        # "very" in "very large", but not "also" in "is also large"
        if token.relation == "advmod" and self.tokens[head].tag[:2] in ("JJ", "RB", "CD", "DT"):
            is_sentential = token.word.lower() in _SENTENTIAL and head in self.predicates
            return head if index + 1 == head and not is_sentential else None
        return None

    def _fill_gaps(self) -> None:
        """A block takes in what lies between its words, unless that has a part in the clause."""
        place = {index: n for n, index in enumerate(self.spoken)}
        latest: dict[int, int] = {}
        for index in self.spoken:
            owner = self.owner[index]
            if owner in latest:
                gap = self.spoken[place[latest[owner]] + 1 : place[index]]
                if self.is_verb(owner):
                    fits = all(self.tokens[i].tag[:2] in ("RB", "UH", "DT") for i in gap)
                    fits = fits and not any(self.tokens[i].kind in _ARGUMENTS for i in gap)
                else:
                    fits = index <= owner and not any(
                        self.is_verb(self.owner[i]) or self.tokens[i].kind in _SUBJECTS for i in gap
                    )
                if fits:
                    self.owner |= dict.fromkeys(gap, owner)
            latest[owner] = index

    def is_verb(self, owner: int) -> bool:
        if self.tokens[owner].relation == "cop":
            return True
        is_own_verb = owner in self.predicates and self.verb_of(owner) == owner
        return is_own_verb and self.tokens[owner].tag.startswith(("VB", "MD"))

    def clause_of(self, index: int) -> int:
        while index not in self.predicates and self.tokens[index].head >= 0:
            index = self.tokens[index].head
        return index

    def relation_of(self, clause: int) -> str:
        token = self.tokens[clause]
        if token.head < 0 or token.kind in ("parataxis", "list", "discourse", "reparandum"):
            return "clause"
        if token.relation == "conj":
            return self.relation_of(self.clause_of(token.head))
        return "relative" if token.kind == "acl" or "relcl" in token.relation else "subordinate"
