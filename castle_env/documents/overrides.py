"""Applies `--set KEY=VALUE` to a document before it is read, so that both meet the same rules."""

from __future__ import annotations

from castle_env.documents.nodes import MAX_DEPTH, Mapping, Node, Scalar, Sequence
from castle_env.documents.problems import locate
from castle_env.documents.syntax import parse_yaml
from castle_env.documents.words import quote
from castle_env.errors import CastleError


def typed_value(text: str, where: str, origin: str | None) -> Node:
    """Without brackets or quotes it is taken whole: on a command line, '#' and ': ' are only text."""
    return parse_yaml(text, where, origin) if text.startswith(("[", "{", "'", '"')) else Scalar(text, origin)


def apply_override(root: Node, override: str, where: str) -> Node:
    origin = f"--set {quote(override)}"
    dotted, equals, text = (part.strip() for part in override.partition("="))
    keys = [key.strip() for key in dotted.split(".")]
    if not equals or not all(keys) or len(keys) > MAX_DEPTH:
        raise CastleError(f"{locate(where, origin)}: write KEY=VALUE, with dots between nested keys")
    value = typed_value(text, where, origin)

    def replace(node: Node, keys: list[str]) -> Node:
        """Copies along the path, since an alias may share these nodes."""
        if not keys:
            return value
        key, rest = keys[0], keys[1:]
        if isinstance(node, Sequence):
            items = list(node.items)
            if key not in map(str, range(len(items))):
                cause = f"{quote(key)} is not a position in this list, which has {len(items)} and counts from 0"
                raise CastleError(f"{locate(where, origin)}: {cause}")
            items[int(key)] = replace(items[int(key)], rest)
            return Sequence(items, node.origin)
        mapping = node if isinstance(node, Mapping) else Mapping([], origin)
        entries = list(mapping.entries)
        index = mapping.find(key)
        if index is None:
            entries.append((Scalar(key, origin), replace(Scalar("", origin), rest)))
        else:
            written, old = entries[index]
            entries[index] = (written if rest else Scalar(written.text, origin), replace(old, rest))
        return Mapping(entries, mapping.origin, mapping.in_braces)

    # A file that is no mapping is left for the reader to refuse.
    return replace(root, keys) if isinstance(root, Mapping) else root
