"""Splitting a notebook's cells into statements, and finding the names that each reads and sets."""

import ast
import copy
import dis
import functools
import inspect
import itertools
import linecache
import re
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType

lazy from IPython.core.inputtransformer2 import TransformerManager

from coursepkg.exercises.saved.cells import Cell

Definition = ast.FunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom
UNPARSABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)
CHECK_FUNCTIONS = ("check", "check_examples")

_BLOCK_START = re.compile(r"(def|class|import|from|lazy)\s|@|\w+\s*(=|\()")
_cell_counter = itertools.count()


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement. A kernel would not run a salvaged one: its cell has a syntax error."""

    node: ast.stmt
    filename: str  # identifies the cell
    is_salvaged: bool = False

    @functools.cached_property
    def code(self) -> CodeType | SyntaxError:
        try:
            code: CodeType = compile(ast.Module([self.node], []), self.filename, "exec")
        except SyntaxError as error:  # such as `return` outside a function
            return error
        return code

    @functools.cached_property
    def bound_names(self) -> set[str]:
        """The names that it may assign, or assign a part of."""
        return set(_list_bound_names(self.node))

    @functools.cached_property
    def replaced_names(self) -> set[str]:
        """The names whose earlier values are certainly gone once it has run."""
        match self.node:
            case ast.Assign(targets) if all(isinstance(target, ast.Name) for target in targets):
                return {ast.unparse(target) for target in targets}
            case ast.Assign([ast.Tuple(targets)]):
                return {target.id for target in targets if isinstance(target, ast.Name)}
            case ast.AnnAssign(ast.Name(name), value=ast.expr()):
                return {name}
            case ast.Import([ast.alias(name, None)]) if "." in name:  # adds a submodule
                return set()
        return self.bound_names - {"*"} if isinstance(self.node, Definition | Import) else set()

    @functools.cached_property
    def updated_names(self) -> set[str]:
        """The names that it changes by a call, as in `a.append(1)` or `@f.register`."""
        decorators = getattr(self.node, "decorator_list", ())
        names = {ast.unparse(d.value) for d in decorators if isinstance(d, ast.Attribute)}
        for part in () if isinstance(self.node, Definition) else ast.walk(self.node):
            match part:
                case ast.Expr(ast.Call(ast.Attribute(owner))) if name := _get_root_name(owner):
                    names.add(name)
                case ast.Call(ast.Name("setattr"), [ast.Name(name), *_]):
                    names.add(name)
        return names

    @functools.cached_property
    def is_definition(self) -> bool:
        is_lambda = isinstance(getattr(self.node, "value", None), ast.Lambda)
        return isinstance(self.node, Definition) or is_lambda

    @functools.cached_property
    def names_read(self) -> tuple[set[str], set[str]]:
        """The names that it reads as it runs, and those that its functions read when called."""
        immediate, deferred = set[str](), set[str]()
        pending = [(self.code, False)] if isinstance(self.code, CodeType) else []
        for code, is_in_function in pending:
            for step in dis.get_instructions(code):
                if step.opname in ("LOAD_NAME", "LOAD_GLOBAL", "STORE_GLOBAL"):
                    (deferred if is_in_function else immediate).add(step.argval)
                elif isinstance(inner := step.argval, CodeType):
                    pending.append(
                        (inner, is_in_function or bool(inner.co_flags & inspect.CO_NEWLOCALS))
                    )
        if not {"eval", "globals"}.isdisjoint(immediate | deferred):  # which read names in strings
            constants = (n.value for n in ast.walk(self.node) if isinstance(n, ast.Constant))
            deferred |= {word for text in constants for word in re.findall(r"\w+", str(text))}
        return immediate if self.is_definition else immediate | deferred, deferred

    @functools.cached_property
    def checks(self) -> dict[str, ast.Call]:
        """Its calls of `check`, by the name that is checked."""
        calls: dict[str, ast.Call] = {}
        for part in () if isinstance(self.node, Definition) else ast.walk(self.node):
            match part:
                case ast.Call(ast.Name(callee) | ast.Attribute(attr=callee), [ast.Name(name), *_]):
                    calls |= {name: part} if callee in CHECK_FUNCTIONS else {}
        return calls


def parse_cell(cell: Cell, errors: dict[str, str]) -> list[Statement]:
    """Return a cell's statements. `errors` receives the syntax error of each broken definition."""
    kind, source = cell
    if kind != "code" and not re.search(r"^\s*(def|class|import|from) ", source, re.M):
        return []
    filename, is_salvaged = f"<cell {next(_cell_counter)}>", False
    try:
        source, nodes = _parse_source(source)
    except UNPARSABLE:
        nodes, is_salvaged = list(_salvage_blocks(source, errors)) if kind == "code" else [], True
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    return [
        Statement(part, filename, is_salvaged) for node in nodes for part in _split_import(node)
    ]


def _parse_source(source: str) -> tuple[str, list[ast.stmt]]:
    """Return the Python that IPython would run, and its statements."""
    try:
        return source, ast.parse(source).body
    except SyntaxError:
        source = TransformerManager().transform_cell(source)
    nodes = []
    for node in ast.parse(source).body:
        match node:  # these magics run their argument in the notebook's namespace
            case ast.Expr(
                ast.Call(
                    ast.Attribute(attr="run_cell_magic" | "run_line_magic" as method),
                    [ast.Constant("time" | "capture" | "prun"), *_, ast.Constant(str(body))],
                )
            ):
                if method == "run_cell_magic":
                    return _parse_source(body)
                nodes += _parse_source("\n" * (node.lineno - 1) + body)[1]
            case ast.Expr(
                ast.Call(ast.Attribute(attr="run_line_magic"), [ast.Constant("pylab"), _])
            ):
                nodes += ast.parse("from pylab import *").body
            case _:
                nodes.append(node)
    return source, nodes


def _salvage_blocks(source: str, errors: dict[str, str]) -> Iterator[ast.stmt]:
    """Parse block by block, so that a syntax error costs only the definition that it is in."""
    lines = re.split(r"\r\n?|\n", source)
    starts = [
        index
        for index, line in enumerate(lines)
        if index == 0 or (_BLOCK_START.match(line) and not lines[index - 1].startswith("@"))
    ]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        block = "\n".join(lines[start:end])
        try:
            yield from (ast.increment_lineno(node, start) for node in _parse_source(block)[1])
        except UNPARSABLE as error:
            line_number = start + (getattr(error, "lineno", None) or 1)
            for name in re.findall(r"^\s*(?:def|class)\s+(\w+)", block, re.M):
                errors[name] = f"It has a syntax error at line {line_number}: {error.args[0]}."


def _split_import(node: ast.stmt) -> Iterator[ast.stmt]:
    """Split `import a, b`, so that an answer waits only for the modules that it uses."""
    if not isinstance(node, Import):
        yield node
        return
    for alias in node.names:
        single = copy.copy(node)
        single.names = [alias]
        yield single


def _list_bound_names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, Definition):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        yield from filter(None, [_get_root_name(node)])
    if not isinstance(node, Definition | ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _list_bound_names(child)


def _get_root_name(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
