"""Text to nested lists of lower-case words, each of which knows its file and line."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from courteous.system.errors import InputError

MAX_FILE_BYTES = 16 * 2**20
MAX_NESTING = 100

# A question mark starts a new word: some competition files write `(at?x ?y)`.
_WORD = re.compile(r"[()]|\??[^\s()?]+|\?")
_COMMA = re.compile(r"(?<!\d),|,(?!\d)")  # parts names. Between digits it may be a decimal mark, which is a fault


@dataclass(frozen=True)
class Source:
    """Some text, and where it starts."""

    name: str
    text: str
    line: int = 1

    @classmethod
    def read(cls, path: Path) -> "Source":
        import charset_normalizer

        try:
            with path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        encodings = ["utf_8", "utf_16", "utf_32", "cp1252"]
        text = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=10).best()
        if text is None or "\0" in str(text):
            raise InputError(f"{path}: this is not text in a known encoding; save it as UTF-8")
        return cls(str(path), re.sub(r"\r\n?", "\n", str(text)))


class Word(str):
    __slots__ = ("where",)
    where: str


class Group(list["Word | Group"]):
    __slots__ = ("where",)
    where: str

    @property
    def head(self) -> str:
        """The first word; empty if the group starts otherwise."""
        return self[0] if self and isinstance(self[0], Word) else ""


Node = Word | Group


def fold(name: str) -> str:
    """The one spelling of a name, whatever its letter case and however its accents are stored."""
    return unicodedata.normalize("NFC", name).lower()


def show(node: Node) -> str:
    return node if isinstance(node, Word) else f"({' '.join(map(show, node))})"


def fault(node: Node, message: str, kind: type[InputError] = InputError) -> InputError:
    return kind(f"{node.where}: {message}")


def expected(node: Node, what: str) -> InputError:
    return fault(node, f"expected {what}, found '{show(node)[:80]}'")


def word(node: Node, what: str) -> Word:
    if not isinstance(node, Word):
        raise expected(node, what)
    return node


def group(node: Node, what: str, length: int | None = None) -> Group:
    if not isinstance(node, Group):
        raise expected(node, what)
    if length is not None and len(node) != length:
        raise expected(node, what)
    return node


def parse(source: Source) -> Group:
    """The one parenthesised expression that `source` holds."""
    top = _nested_lists(source)
    if not top:
        raise InputError(f"{source.name}:{source.line}: empty, where PDDL is expected")
    expression = group(top[0], "an opening parenthesis")
    if len(top) > 1:
        raise fault(top[1], f"'{show(top[1])[:40]}' follows the end; is there a closing parenthesis too many?")
    return expression


def _nested_lists(source: Source) -> Group:
    """All that stands at the top level. The parentheses must match."""
    top = Group()
    open_groups = [top]
    lines = fold(source.text).split("\n")
    for line_number, line in enumerate(lines, source.line):
        where = f"{source.name}:{line_number}"
        for token in _tokens(line):
            if token == "(":
                opened = Group()
                opened.where = where
                open_groups[-1].append(opened)
                open_groups.append(opened)
                if len(open_groups) > MAX_NESTING:
                    raise InputError(f"{where}: parentheses are nested deeper than the limit of {MAX_NESTING}")
            elif token == ")":
                if len(open_groups) == 1:
                    raise InputError(f"{where}: this closing parenthesis has no opening one")
                open_groups.pop()
            else:
                name = Word(token)
                name.where = where
                open_groups[-1].append(name)
    if len(open_groups) > 1:
        culprit = _unclosed_section(open_groups[1]) or open_groups[-1]
        raise fault(culprit, f"'({culprit.head}' lacks a closing parenthesis")
    return top


def words_in(*texts: str | None) -> frozenset[str]:
    """As the reader would see them, so with no comments."""
    lines = (line for text in texts for line in fold(text or "").split("\n"))
    return frozenset(token for line in lines for token in _tokens(line)) - {"(", ")"}


def _tokens(line: str) -> list[str]:
    code, _, _comment = line.partition(";")
    return _WORD.findall(_COMMA.sub(" ", code))


def _unclosed_section(outer: Group) -> Group | None:
    """The section that swallowed the next one, which is a better lead than the end of the file."""
    for section in outer:
        if isinstance(section, Group) and any(_has_section(part) for part in section):
            return section
    return None


def _has_section(node: Node) -> bool:
    if not isinstance(node, Group):
        return False
    return node.head.startswith(":") or any(_has_section(part) for part in node)
