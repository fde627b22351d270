"""The part of a decision tree that the report draws."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_MOST_DRAWN = 120
# Deeper levels would leave no room for their words on a phone.
_MOST_LEVELS = 12


class DrawnNode(NamedTuple):
    node: Any
    # Fewer than it has in the tree, if the drawing stops here.
    children: list["DrawnNode"]


def top_of_tree(nodes: Sequence[Any]) -> DrawnNode:
    """As many whole levels as fit on a page or two. The nodes come parents first, each with its `depth`."""
    depths = sorted(node.depth for node in nodes)
    deepest = max(1, depths[_MOST_DRAWN] - 1) if len(nodes) > _MOST_DRAWN else depths[-1]
    last_at_depth = {0: DrawnNode(nodes[0], [])}
    for node in (node for node in nodes[1:] if node.depth <= min(deepest, _MOST_LEVELS)):
        last_at_depth[node.depth] = DrawnNode(node, [])
        last_at_depth[node.depth - 1].children.append(last_at_depth[node.depth])
    return last_at_depth[0]
