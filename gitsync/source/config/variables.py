"""Reads a mapping of variables: a cluster's `vars`, or a NodePool's annotation."""

import re

from gitsync.model.config import Variable
from gitsync.source.config.reader import Node
from gitsync.source.manifests.names import described

NAME = r"[A-Za-z_][A-Za-z0-9_-]*"
LONGEST_VALUE = 4096


def read_variables(node: Node) -> dict[str, Variable]:
    variables = {}
    for name, item in node.pairs().items():
        if not re.fullmatch(NAME, name):
            item.invalid("is not a valid name", "use letters, digits, '_' and '-', starting with a letter")
        elif item.value is None:
            item.invalid("is empty", 'write a value, or "" for an empty one')
        elif isinstance(item.value, dict | list):
            item.invalid(
                f"is {described(item.value)}", "write one text, number or boolean, in quotes if need be"
            )
        elif not item.written.isprintable():
            item.invalid("has a line break, a tab or another control character", "write one line of text")
        elif len(item.written) > LONGEST_VALUE:
            item.invalid(f"is longer than the limit of {LONGEST_VALUE:,} characters", "shorten it")
        else:
            variables[name] = Variable(item.value, item.written)
    return variables
