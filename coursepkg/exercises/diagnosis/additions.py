"""Edits that add an operation which is often omitted, or move one that is misplaced."""

import ast
import copy
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from coursepkg.exercises.diagnosis.edits import Edit, copy_node, quote_code

REDUCTIONS = ("sum", "mean", "max", "min", "std", "var", "argmin", "argmax", "norm")
MISSING_OPERATIONS = {
    "-{}": "{} has the wrong sign",
    "{}.T": "{} needs a transpose",
    "{}[:, None]": "{} must be a column to broadcast as you intend",
    "{}.ravel()": "{} must be a flat vector here",
    "{}.copy()": "{} must be copied, or the original changes too",
    "{}.sum(axis=1)": "{} has still to be summed along an axis",
    "{}**2": "{} has still to be squared",
    "{}[1:]": "only a part of {} belongs here",
    "np.log({})": "the logarithm of {} belongs here",
    "np.exp({})": "the exponential of {} belongs here",
    "np.sqrt({})": "the square root of {} belongs here",
    "np.abs({})": "the absolute value of {} belongs here",
    "1 - {}": "the complement of {}, 1 minus it, belongs here",
}
OFF_BY_ONE = {"{} + 1": "{} is too small by 1", "{} - 1": "{} is too large by 1"}
Repairs = Iterator[tuple[ast.AST, str]]  # a replacement, and what was wrong without it


def replace_notebook_variables(
    variables: Sequence[str], node: ast.AST, parent: ast.AST, names: Sequence[str]
) -> Iterator[Edit]:
    """Replace a global variable, throughout a function, with a local one or an argument's size."""
    if not isinstance(node, ast.FunctionDef):
        return
    arguments = [argument.arg for argument in node.args.args]
    sizes = [f"{name}.shape[{axis}]" for name in arguments for axis in (0, 1)]
    for variable, text in itertools.product(variables, [*names, *sizes]):
        function = ast.parse(re.sub(rf"(?<![\w.]){variable}\b", text, ast.unparse(node))).body[0]
        fault = f"It reads `{variable}` from the notebook, but the check passes other data."
        yield Edit(function, "", f"{fault} Take that value from the arguments.")


def list_missing_operations(node: Any, parent: ast.AST, names: Sequence[str]) -> Iterator[Edit]:
    """Apply one more operation to a value."""
    is_variable = isinstance(node, ast.Name) and node.id in names and type(node.ctx) is ast.Load
    if isinstance(parent, ast.Attribute) and parent.attr == "shape":
        return  # the values do not matter here, so any advice about them would mislead
    if is_variable or isinstance(node, ast.BinOp | ast.Call):
        text = ast.unparse(node)
        is_count = isinstance(parent, ast.Slice | ast.Subscript | ast.Return | ast.Compare)
        for template, fault in (MISSING_OPERATIONS | (OFF_BY_ONE if is_count else {})).items():
            new = _parse_expression(template.format(f"({text})"))
            yield Edit(new, "", fault.format(f"`{text}`" if len(text) < 40 else "a result here"))


def list_rearrangements(node: ast.AST, parent: ast.AST, names: Sequence[str]) -> Iterator[Edit]:
    """Move parentheses or statements, or fix a recurring fault, once or throughout a function."""
    for find in (_move_parentheses, _move_statements, _fix_recurring_faults):
        yield from (Edit(new, "", fault) for new, fault in find(node))
    if isinstance(node, ast.FunctionDef):
        faults = [fault for part in ast.walk(node) for _, fault in _fix_recurring_faults(part)]
        for fault in dict.fromkeys(faults):
            if faults.count(fault) > 1:
                function = _repair_throughout(copy.deepcopy(node), fault)
                yield Edit(function, "", f"The same fault occurs more than once: {fault}.")


def _parse_expression(text: str) -> Any:
    return ast.parse(text, mode="eval").body


def _repair_throughout(function: ast.AST, fault: str) -> Any:
    class RepairTransformer(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            node = self.generic_visit(node)
            return next((new for new, found in _fix_recurring_faults(node) if found == fault), node)

    return RepairTransformer().visit(function)


def _fix_recurring_faults(node: Any) -> Repairs:
    """Faults that tend to be repeated wherever the same construct occurs."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name)) if name in REDUCTIONS:
            given = {keyword.arg for keyword in node.keywords}
            for options, fault in [
                ("axis=0", "runs over the whole array, and should run down each column"),
                ("axis=1", "runs over the whole array, and should run along each row"),
                ("axis=1, keepdims=True", "runs over the whole array, and should give a column"),
                ("axis=(2, 3)", "runs over the whole array, and should keep the first two axes"),
                ("keepdims=True", "needs its `keepdims=`"),
            ]:
                call = _parse_expression(f"f({options})")
                if given.isdisjoint(keyword.arg for keyword in call.keywords):
                    yield (
                        copy_node(node, keywords=node.keywords + call.keywords),
                        f"`{name}` {fault}",
                    )
        case ast.Call(func=ast.Name(id="range"), args=[stop]):
            for op, when in [(ast.Add(), "early"), (ast.Sub(), "late")]:
                moved = ast.BinOp(stop, op, ast.Constant(1))
                yield copy_node(node, args=[moved]), f"a `range` stops one step too {when}"
        case ast.Call(func=ast.Attribute(attr="pad"), args=[array, ast.Name(id=width)]):
            sides = _parse_expression(f"[(0, 0)] * 2 + [({width}, {width})] * 2")
            yield copy_node(node, args=[array, sides]), "given one number, `pad` pads every axis"
        case ast.Call(func=ast.Name(id="len"), args=[ast.Compare() as test]):
            counted = copy_node(node, func=ast.Name("sum", ast.Load()), args=[test])
            yield counted, "`len` counts the false entries of a comparison too, and `sum` does not"
        case ast.Attribute(attr="shape"):
            rows = ast.Subscript(copy.copy(node), ast.Constant(0), ast.Load())
            yield rows, "`shape` gives all the sizes, where only the number of rows belongs"
        case ast.Subscript(slice=ast.Slice() as part):
            second = ast.Tuple([ast.Slice(), part], ast.Load())
            yield (
                copy_node(node, slice=second),
                "a slice cuts the first axis in place of the second",
            )
        case ast.BinOp(left=ast.BinOp(op=ast.Mult()) as product, op=ast.FloorDiv()):
            halved = copy_node(product, right=copy_node(node, left=product.right))
            yield halved, "`//` rounds the whole product before it, not just the last factor"


def _move_parentheses(node: Any) -> Repairs:
    match node:
        case ast.Call(args=[_, _, *_]):
            grouped = copy_node(node, args=[ast.Tuple(node.args, ast.Load())])
            yield (
                grouped,
                f"{quote_code(node.func)} takes these values as one argument, in "
                "parentheses of their own",
            )
        case ast.Call(args=[ast.BinOp() as inner]):
            early = copy_node(inner, left=copy_node(node, args=[inner.left]))
            yield early, f"the parenthesis of {quote_code(node.func)} closes too late"
        case ast.Call(args=[ast.Call(args=[argument]) as inner]):
            swapped = copy_node(inner, args=[copy_node(node, args=[argument])])
            yield (
                swapped,
                f"{quote_code(node.func)} and {quote_code(inner.func)} come in the wrong order",
            )
        case ast.Call(args=[ast.Call(func=ast.Attribute() as method, args=[]) as inner]):
            swapped = copy_node(
                inner, func=copy_node(method, value=copy_node(node, args=[method.value]))
            )
            yield swapped, f"{quote_code(node.func)} and `{method.attr}` come in the wrong order"
        case ast.BinOp(left=ast.Call(args=[inner]) as call):
            late = copy_node(call, args=[copy_node(node, left=inner)])
            yield late, f"the parenthesis of {quote_code(call.func)} closes too early"
    match node:
        case ast.BinOp(op=ast.MatMult()):
            outer = _parse_expression(
                f"np.outer({ast.unparse(node.left)}, {ast.unparse(node.right)})"
            )
            fault = "`@` makes one number of two vectors, even with `.T`; `np.outer` makes a matrix"
            yield outer, fault
        case ast.BinOp(left=ast.BinOp(left=ast.BinOp() as first) as second):
            # a @ b @ c - d against a @ (b @ c - d)
            rest = copy_node(node, left=copy_node(second, left=first.right))
            yield (
                copy_node(first, right=rest),
                f"parentheses are missing after {quote_code(first.left)}",
            )


def _move_statements(node: Any) -> Repairs:
    match node:
        case ast.Assign(targets=[ast.Name() | ast.Subscript() as target]):
            yield ast.AugAssign(target, ast.Add(), node.value), "`=` overwrites what was there"
        case ast.For(body=[*steps, ast.Return() as early]) if steps:
            yield copy_node(node, body=steps, orelse=[early]), "the `return` is inside this loop"
    if isinstance(node, ast.For | ast.While | ast.FunctionDef):
        for index, (a, b) in enumerate(itertools.pairwise(node.body)):
            if isinstance(a, ast.Assign | ast.AugAssign | ast.Expr) and not isinstance(
                b, ast.Return
            ):
                body = [*node.body[:index], b, a, *node.body[index + 2 :]]
                first, second = (ast.unparse(part).partition("\n")[0] for part in (a, b))
                fault = f"`{first}` runs before `{second}`, and must run after it"
                yield copy_node(node, body=body), fault + "." * isinstance(node, ast.FunctionDef)
