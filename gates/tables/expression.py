"""Boolean expressions, such as `s = a ^ b ^ c; carry = a&b | c&(a^b)`."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from gates.arrays import Bits, all_rows
from gates.errors import InputError, quoted
from gates.limits import check_limit, check_table_size
from gates.tables.options import Columns
from gates.tables.table import TruthTable, default_outputs

MAX_LENGTH = 2**16
MAX_NESTING = 100

# From the loosest operator to the tightest. Arrows do not chain: conventions for that differ.
_GRAMMAR = r"""
start: _END* statement (_END+ statement)* _END*
statement: [NAME "="] arrow
?arrow: sum
    | sum ("->" | "=>" | "→") sum -> implies
    | sum ("<->" | "<=>" | "==" | "↔") sum -> xnor
?sum: parity
    | sum ("|" | "||" | "+" | "∨" | "or"i) parity -> or
    | sum "nor"i parity -> nor
?parity: product
    | parity ("^" | "⊕" | "xor"i) product -> xor
    | parity "xnor"i product -> xnor
?product: factor
    | product ("&" | "&&" | "*" | "·" | "∧" | "and"i) factor -> and
    | product "nand"i factor -> nand
?factor: atom
    | ("!" | "~" | "¬" | "not"i) factor -> not
?atom: NAME
    | ("0" | "false"i) -> false
    | ("1" | "true"i) -> true
    | "(" arrow ")"
    | atom ("'" | "’") -> not

NAME: /[^\W\d]\w*(\[[0-9]+\])?/i
_END: /[;,\n]/
%ignore /[^\S\n]+/
%ignore /#[^\n]*/
"""

# A column is one integer with a bit for each row, so -1 is true on all of them.
_OPERATORS: dict[str, Callable[..., int]] = {
    "false": lambda: 0,
    "true": lambda: -1,
    "not": lambda a: ~a,
    "and": lambda a, b: a & b,
    "nand": lambda a, b: ~(a & b),
    "or": lambda a, b: a | b,
    "nor": lambda a, b: ~(a | b),
    "xor": lambda a, b: a ^ b,
    "xnor": lambda a, b: ~(a ^ b),
    "implies": lambda a, b: ~a | b,
}

_Node = Tree[Token] | Token


def parse_expression(text: str, order: Columns | None = None) -> TruthTable:
    """Each statement is an output, which later ones may use. Other names are the inputs."""
    statements = _parse(text)
    defaults = default_outputs(len(statements))
    outputs = [
        str(name or default) for (name, _), default in zip(statements, defaults, strict=True)
    ]
    inputs = _ordered(_free_names(statements), order)
    if not inputs:
        raise InputError("the expression has no inputs")
    check_table_size(len(inputs), len(outputs))

    columns = dict(zip(inputs, map(_to_integer, all_rows(len(inputs)).T), strict=True))
    results = []
    for name, body in statements:
        results.append(_evaluate(body, columns))
        if name:
            columns[name] = results[-1]
    cells = np.column_stack([_to_bits(result, 1 << len(inputs)) for result in results])
    reading = (
        f"Boolean expressions, with the inputs {'as given' if order else 'in order of first use'}."
    )
    return TruthTable.from_arrays(None, cells, inputs=inputs, outputs=outputs, reading=[reading])


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _parse(text: str) -> list[tuple[str | None, _Node]]:
    check_limit(len(text), MAX_LENGTH, "characters in an expression")
    try:
        depth = 0
        for token in _parser().lex(text):
            depth += (token == "(") - (token == ")")
            check_limit(depth, MAX_NESTING, "levels of parentheses")
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        raise InputError(_complaint(text, error)) from None
    pairs = (statement.children for statement in tree.children if isinstance(statement, Tree))
    return [(str(name) if name else None, body) for name, body in pairs]


def _complaint(text: str, error: UnexpectedInput) -> str:
    place = f"line {error.line}, " * ("\n" in text.strip()) + f"character {error.column}"
    if isinstance(error, UnexpectedCharacters):
        return f"{place}: {quoted(error.char)} has no meaning in an expression"
    if not isinstance(error, UnexpectedToken) or error.token.type == "$END":
        return "the expression ends too soon: an operand or a ) is missing"
    hint = "; write AND as &" if error.token.type in ("NAME", "LPAR") else ""
    return f"{place}: did not expect {quoted(str(error.token))} in the expression{hint}"


def _postfix(root: _Node) -> Iterator[_Node]:
    """Operands before their operator, without recursion: a long chain is a deep tree."""
    pending, backward = [root], []
    while pending:
        backward.append(node := pending.pop())
        if isinstance(node, Tree):
            pending += node.children
    return reversed(backward)


def _free_names(statements: list[tuple[str | None, _Node]]) -> list[str]:
    inputs: dict[str, None] = {}
    defined: set[str] = set()
    for name, body in statements:
        used = (str(node) for node in _postfix(body) if isinstance(node, Token))
        inputs |= dict.fromkeys(word for word in used if word not in defined)
        if name in inputs:
            raise InputError(f"{quoted(name or '')} is used before it is defined")
        if name:
            defined.add(name)
    return list(inputs)


def _ordered(used: list[str], order: Columns | None) -> list[str]:
    if order is None:
        return used
    if isinstance(order, int):
        raise InputError("for an expression, --inputs lists the names in order", "inputs")
    if missing := [name for name in used if name not in order]:
        raise InputError(
            f"the expression uses {quoted(missing[0])}, but --inputs lacks it", "inputs"
        )
    return list(order)


def _evaluate(body: _Node, columns: dict[str, int]) -> int:
    stack: list[int] = []
    for node in _postfix(body):
        if isinstance(node, Tree):
            operands = [stack.pop() for _ in node.children]
            stack.append(_OPERATORS[node.data](*reversed(operands)))
        else:
            stack.append(columns[str(node)])
    return stack.pop()


def _to_integer(bits: Bits) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def _to_bits(column: int, rows: int) -> Bits:
    packed = (column & (1 << rows) - 1).to_bytes(-(-rows // 8), "little")
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=rows, bitorder="little")
