"""What each channel of a frame means, which its name tells."""

import re
from collections.abc import Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from twinshutter.frame import Header


class Meaning(StrEnum):
    COLOUR = "colour"  # light; the only kind that a colour space applies to
    DATA = "data"  # alpha, mattes and whatever else may be mixed but is not light
    PICKED = "picked"  # depth, position and IDs, of which a mixture is meaningless
    NORMAL = "normal"
    VECTOR = "vector"  # motion in pixels a frame
    CRYPTOMATTE = "cryptomatte"  # ranked pairs of an ID and its coverage


class Rule(NamedTuple):
    pattern: str
    meaning: Meaning

    def __str__(self) -> str:
        return f"{self.pattern}={self.meaning}"


Rules: TypeAlias = tuple[Rule, ...]

# A uint channel does not fit a float, so it is held as its low 24 bits and a further channel with this suffix.
HIGH_BITS = ":high"

_SPACE = "(?:world|camera|cam|object|obj|ref|w)?"
# Each is sought in a layer's name, spelt as lower-case words with a space between them and a dot between its levels.
_LAYER_WORDS = {
    Meaning.CRYPTOMATTE: r"crypto[^.]*\d\d",
    Meaning.VECTOR: r"forward|backward|(?:motion|smart)?(?:vectors?|vecs?)|motion(?! blur)|velocity|mv",
    Meaning.NORMAL: rf"{_SPACE}(?:bump|shading)?(?:normals?|norm){_SPACE}|(?<! )n[gs]?{_SPACE}",
    Meaning.PICKED: rf"z?depth|{_SPACE}(?:position|pos|point(?! light)){_SPACE}|(?<! )(?:p{_SPACE}|z(?:back)?)"
    r"|(?:object|material|instance|render|prim|obj|mat|mtl)?ids?|index|uvs?|st|stmap",
    Meaning.DATA: r"crypto\w*|(?:puzzle|multi)?mattes?|\w*masks?|alpha|ao|occlusion|disparity\w*|mist|roughness",
}
_BEAUTY_NAMES = re.compile(r"(?:.*\.)?(?:rgba?|beauty|combined|final ?image|ci?)(?:[._ ](?:left|right|main))?")
_COMPONENTS = {"red": "r", "green": "g", "blue": "b", "alpha": "a"}


def parse_rules(text: str) -> Rules:
    """NAME=MEANING, separated by commas. Raises ValueError with the cause."""
    rules = []
    for item in filter(str.strip, re.split("[,;]", text)):
        pattern, _, meaning = (part.strip() for part in item.rpartition("="))
        meaning = meaning.lower().replace("color", "colour")
        if not pattern or meaning not in tuple(Meaning):
            raise ValueError(f"write NAME=MEANING, with a meaning from {', '.join(Meaning)}")
        rules.append(Rule(pattern, Meaning(meaning)))
    return tuple(rules)


def matches(pattern: str, name: str) -> bool:
    """Whether a rule's pattern names a channel, or a layer that holds it."""
    return any(fnmatchcase(name.lower(), pattern.lower() + rest) for rest in ("", ".*"))


def classify(header: "Header", rules: Rules = ()) -> tuple[Meaning, ...]:
    """The meaning of each channel. The last rule that matches overrules the name."""
    attributes = (item for own in (header.metadata, *(part.metadata for part in header.parts)) for item in own.items())
    mattes = [str(value) for key, value in attributes if re.fullmatch(r"cryptomatte/\w+/name", key)]
    layers = _layers(header.names)

    def meaning(name: str, stored: str) -> Meaning:
        if stored == "uint":
            return Meaning.PICKED
        if ruled := [meaning for pattern, meaning in rules if matches(pattern, name)]:
            return ruled[-1]
        layer = split_name(name)[0]
        if any(re.search(rf"(?:^|\.){re.escape(matte)}\d\d$", layer) for matte in mattes):
            return Meaning.CRYPTOMATTE
        return _by_name(name, layers[layer])

    return tuple(meaning(channel.name, channel.type) for channel in header.channels)


def colour_layers(header: "Header", rules: Rules = ()) -> list[list[int]]:
    """The indices of the colour channels: red, green and blue together, and any other alone."""
    colours = {index for index, meaning in enumerate(classify(header, rules)) if meaning is Meaning.COLOUR}
    triples = [triple for triple in _triples(header.names).values() if colours.issuperset(triple)]
    return triples + [[index] for index in sorted(colours.difference(*triples))]


def alpha_of(header: "Header", layer: Sequence[int]) -> int | None:
    """The index of the alpha that belongs to one of `colour_layers`."""
    return _layers(header.names)[split_name(header.names[layer[0]])[0]].get("a")


def find_beauty(names: Sequence[str]) -> list[int]:
    """The indices of the picture that motion is measured on: R, G and B if there are any, else a layer like them."""
    layers = _layers(names)
    triples = _triples(names)
    lit = [layer for layer, triple in triples.items() if _by_name(names[triple[0]], layers[layer]) is Meaning.COLOUR]
    if not lit:
        return [names.index("Y") if "Y" in names else 0]
    return triples[min(lit, key=lambda layer: (layer != "", not _BEAUTY_NAMES.fullmatch(layer.lower())))]


def _by_name(name: str, siblings: dict[str, int]) -> Meaning:
    layer, component = split_name(name)
    # A name that is more than a component, such as "depth" or "left.objectId", counts as a layer's does.
    title = layer if len(component) == 1 else name
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9.]+", " ", title).lower()
    for meaning, pattern in _LAYER_WORDS.items():
        if re.search(rf"\b(?:{pattern})\d*\b", words):
            return meaning
    if component == "z" and "x" not in siblings:
        return Meaning.PICKED
    is_light = component in ("r", "g", "b") or (component == "y" and "x" not in siblings)
    return Meaning.COLOUR if is_light else Meaning.DATA


def split_name(name: str) -> tuple[str, str]:
    """The layer, and the component in lower case, with red, green, blue and alpha as their initials."""
    layer, _, component = name.rpartition(".")
    return layer, _COMPONENTS.get(component.lower(), component.lower())


def _layers(names: Sequence[str]) -> dict[str, dict[str, int]]:
    layers: dict[str, dict[str, int]] = {}
    for index, (layer, component) in enumerate(map(split_name, names)):
        layers.setdefault(layer, {})[component] = index
    return layers


def _triples(names: Sequence[str]) -> dict[str, list[int]]:
    layers = _layers(names).items()
    return {layer: [found[letter] for letter in "rgb"] for layer, found in layers if found.keys() >= {"r", "g", "b"}}
