"""An annotated sentence, in the one form to which every corpus is read."""

from dataclasses import dataclass


@dataclass
class Token:
    word: str
    tag: str
    """A Penn Treebank part of speech."""
    head: int
    """The index of the token that it depends on; -1 for the root."""
    relation: str
    """A Universal Dependencies relation."""
    lemma: str = ""
    function: str = ""
    """The Penn function tag, such as TMP, of the phrase that it heads."""

    @property
    def kind(self) -> str:
        """The relation without its subtype."""
        return self.relation.partition(":")[0]


@dataclass
class Sentence:
    name: str
    tokens: list[Token]
    mood: str = ""
    """Empty leaves it to the punctuation."""
    arguments: dict[int, dict[int, str]] | None = None
    """For each PropBank predicate's token, the argument that each token is in, such as ARG0.

    None if the corpus has no such annotation.
    """
