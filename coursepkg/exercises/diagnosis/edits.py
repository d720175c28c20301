"""Small edits to source code, of the kind that separates a wrong answer from a right one."""

import ast
import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"},
    **{ast.Pow: "**", ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|"},
    **{ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!="},
}
OPERATORS = {symbol: kind for kind, symbol in SYMBOLS.items()}
CONFUSED_OPERATORS = {
    **{"+": "- *", "-": "+", "*": "/ + @", "/": "* //", "//": "/", "**": "*", "@": "*", "&": "|"},
    **{">": ">= <", ">=": "> <", "<": "<= >", "<=": "< >", "==": "!="},
}
GROWING_METHODS = ("append", "extend", "insert")
CONFUSED_FUNCTIONS = {
    **{"sum": "mean", "mean": "sum", "std": "var", "var": "std", "abs": "square"},
    **{"max": "min", "min": "max", "maximum": "minimum", "minimum": "maximum"},
    **{"argmin": "argmax", "argmax": "argmin", "ones": "zeros", "zeros": "ones"},
    **{"log": "log10", "log1p": "log", "sqrt": "square"},
}


class Edit(NamedTuple):
    """A replacement for a node, described from both sides."""

    new: ast.AST
    mutation: str  # what is wrong with the edited code, if the original was right
    fault: str  # what is wrong with the original, if the edited code is right


Editor = Callable[[ast.AST, ast.AST, Sequence[str]], Iterable[Edit]]


def compile_tree(tree: ast.Module) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        return compile(tree, "<edited>", "exec")


def generate_variants(
    source: str, editor: Editor, convert: Callable[[ast.Module], Any] = compile_tree
) -> Iterator[tuple[Edit, Any, ast.AST, Any]]:
    """Yield each edit with the node that it replaces, that node's parent, and the new program."""
    tree = ast.parse(source)
    for node in ast.walk(tree):  # annotations compute nothing
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    names = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    names |= {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    # Growing lists are left alone: one that is appended to itself would fill the memory.
    growing = [
        n for n in ast.walk(tree) if isinstance(n, ast.Attribute) and n.attr in GROWING_METHODS
    ]
    names -= {ast.unparse(method.value) for method in growing}
    for parent in list(ast.walk(tree)):
        for node in list(ast.iter_child_nodes(parent)):
            for edit in editor(node, parent, sorted(names - {"self", "_"})):
                _replace_child(parent, node, ast.fix_missing_locations(edit.new))
                try:
                    program = convert(tree)
                except SyntaxError, ValueError:  # the edit is not Python where it stands
                    continue
                finally:
                    _replace_child(parent, edit.new, node)
                yield edit, node, parent, program


def _replace_child(parent: ast.AST, old: ast.AST, new: ast.AST) -> None:
    for name, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, name, new)
        elif isinstance(value, list):
            value[:] = [new if item is old else item for item in value]


def copy_node(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def quote_code(node: ast.AST) -> str:
    return f"`{ast.unparse(node)}`"


def list_common_edits(node: ast.AST, parent: ast.AST, names: Sequence[str]) -> Iterator[Edit]:
    """Change or remove one operator, constant, axis, name or call."""
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.Compare():
            yield from _list_operator_edits(node)
        case ast.UnaryOp(op=ast.USub()):
            yield Edit(node.operand, "a minus sign is missing", "there is an extra minus sign")
        case ast.Attribute(attr="T"):
            yield Edit(node.value, "a transpose is missing", "there is an extra transpose")
        case ast.Attribute(attr=name) if name in CONFUSED_FUNCTIONS:
            other = CONFUSED_FUNCTIONS[name]
            mutation = f"`{other}` stands where `{name}` belongs"
            yield Edit(copy_node(node, attr=other), mutation, f"this needs `{other}`, not `{name}`")
        case ast.Call():
            yield from _list_call_edits(node)
        case ast.Subscript(slice=ast.Slice() | ast.Tuple(), ctx=ast.Load()):
            mutation = "an array is used as it is, where it needs slicing or a new axis"
            yield Edit(node.value, mutation, f"{quote_code(node)} should not be indexed like this")
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            subject = "an axis" if isinstance(parent, ast.keyword) else "a constant or an index"
            for value in (number + 1, number - 1):
                fault = f"the number {number} in {quote_code(parent)} is wrong"
                yield Edit(ast.Constant(value), f"{subject} is off by one", fault)
        case ast.Name(id=name, ctx=ast.Load()) if name in names:
            for other in (other for other in names if other != name):
                yield Edit(copy_node(node, id=other), "", "")  # described by what the names hold


def _list_operator_edits(node: ast.BinOp | ast.AugAssign | ast.Compare) -> Iterator[Edit]:
    symbol = SYMBOLS.get(type(node.ops[0] if isinstance(node, ast.Compare) else node.op), "")
    for other in CONFUSED_OPERATORS.get(symbol, "").split():
        op = OPERATORS[other]()
        new = copy_node(node, ops=[op]) if isinstance(node, ast.Compare) else copy_node(node, op=op)
        fault = f"the `{symbol}` in {quote_code(node)} should be `{other}`"
        yield Edit(new, f"`{other}` stands where `{symbol}` belongs", fault)
    if isinstance(node, ast.AugAssign):
        plain = ast.Assign([node.target], node.value)
        yield Edit(
            plain, f"`=` stands where `{symbol}=` belongs", f"`{symbol}=` keeps the old value"
        )
    if not isinstance(node, ast.BinOp):
        return
    if symbol in ("-", "/", "@", "**"):
        text = f"the two sides of a `{symbol}` are exchanged"
        yield Edit(copy_node(node, left=node.right, right=node.left), text, text)
    part = {"+": "term", "-": "term", "/": "division", "**": "power"}.get(symbol, "factor")
    for kept in [node.left, node.right] if symbol in ("+", "*") else [node.left]:
        yield Edit(kept, f"a {part} is missing", f"{quote_code(node)} has an extra {part}")
    text = "parentheses are missing or misplaced"
    if isinstance(inner := node.right, ast.BinOp):  # a / (b * c) against a / b * c
        yield Edit(copy_node(inner, left=copy_node(node, right=inner.left)), text, text)
    if isinstance(inner := node.left, ast.BinOp):  # (a - b) / c against a - b / c
        yield Edit(copy_node(inner, right=copy_node(node, left=inner.right)), text, text)


def _list_call_edits(node: ast.Call) -> Iterator[Edit]:
    name = ast.unparse(node.func).rpartition(".")[2]
    if len(node.args) == 1 and not node.keywords and name not in ("float", "len", "range", "int"):
        yield Edit(node.args[0], f"`{name}` is not applied", f"`{name}` does not belong there")
    if len(node.args) == 2:
        text = f"the arguments of `{name}` are in the wrong order"
        yield Edit(copy_node(node, args=node.args[::-1]), text, text)
    for keyword in node.keywords:
        others = copy_node(node, keywords=[k for k in node.keywords if k is not keyword])
        yield Edit(
            others, f"`{name}` lacks its `{keyword.arg}=`", f"{quote_code(keyword)} does not belong"
        )
