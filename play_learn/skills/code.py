"""Reads programs without running them: their functions, what each calls, and whether two are the same."""

import ast
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from play_learn.skills.faults import Fault

_MOST_LETTERS, _DEEPEST = 10_000, 60
_FORBIDDEN = ("eval", "exec", "compile", "open", "__import__")
_SAME_SHARE, _SAME_GAP = 0.1, 0.002


@dataclass(frozen=True)
class Function:
    """`source` is one `def`, as `functions_in` has checked it."""

    source: str

    @cached_property
    def _tree(self) -> ast.FunctionDef:
        tree = ast.parse(self.source).body[0]
        assert isinstance(tree, ast.FunctionDef)
        return tree

    @property
    def name(self) -> str:
        return self._tree.name

    @property
    def description(self) -> str:
        return " ".join((ast.get_docstring(self._tree) or "").split())

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(one.arg for one in (*self._tree.args.posonlyargs, *self._tree.args.args))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The names that it takes from outside."""
        return frozenset(one.id for one in ast.walk(self._tree) if isinstance(one, ast.Name)) - {
            *self._locals
        }

    @property
    def keywords(self) -> set[str | None]:
        """Those by which it passes arguments."""
        return {one.arg for one in ast.walk(self._tree) if isinstance(one, ast.keyword)}

    @property
    def passes_to(self) -> str | None:
        """The function to which it only hands its parameters on, if that is all that it does."""
        match self._tree.body[bool(self.description) :]:
            case [
                ast.Expr(ast.Call(ast.Name(name), given, []))
                | ast.Return(ast.Call(ast.Name(name), given, []))
            ]:
                return name if tuple(map(ast.unparse, given)) == self.parameters else None
        return None

    def renamed(self, names: Mapping[str, str]) -> "Function":
        """With other names for itself and the functions that it uses."""
        tree = Function(self.source)._tree
        tree.name = names.get(tree.name, tree.name)
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in self.uses:
                node.id = names.get(node.id, node.id)
        return Function(ast.unparse(tree))

    def is_like(self, other: "Function") -> bool:
        """The same but for its own names, its description, and a hair in any fraction."""
        (form, numbers), (others_form, others) = self._form, other._form
        return form == others_form and all(
            abs(one - other) <= min(_SAME_SHARE * one, _SAME_GAP)
            for one, other in zip(numbers, others, strict=True)
        )

    @cached_property
    def _locals(self) -> list[str]:
        nodes = list(ast.walk(self._tree))
        stored = [one.id for one in nodes if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)]
        stored += [
            one.name for one in nodes[1:] if isinstance(one, ast.FunctionDef | ast.ExceptHandler) and one.name
        ]
        return list(dict.fromkeys([*(one.arg for one in nodes if isinstance(one, ast.arg)), *stored]))

    @cached_property
    def _form(self) -> tuple[str, list[float]]:
        tree, numbers = Function(self.source)._tree, []
        tree.name, tree.body, tree.returns = "", tree.body[bool(self.description) :], None
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in self._locals:
                node.id = str(self._locals.index(node.id))
            elif isinstance(node, ast.arg):
                node.arg, node.annotation = str(self._locals.index(node.arg)), None
            elif isinstance(node, ast.Constant) and isinstance(node.value, float):
                numbers.append(node.value)
                node.value = 0.0
        return ast.dump(tree), numbers


def functions_in(source: str) -> list[Function]:
    """Raises Fault unless it is nothing but functions, with no import. The sandbox does not rely on this."""
    if len(source) > _MOST_LETTERS:
        raise Fault("program", f"the program is longer than the limit of {_MOST_LETTERS:,} letters")
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except SyntaxError as error:
        raise Fault("program", f"line {error.lineno}: is not Python: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise Fault("program", "the program cannot be read as Python") from None
    _check(module)
    functions = []
    for node in module.body:
        if not isinstance(node, ast.FunctionDef):
            raise Fault("program", f"line {node.lineno}: a program holds only functions; the last is called")
        try:
            functions.append(Function(ast.unparse(node)))
        except ValueError as error:
            raise Fault("program", f"line {node.lineno}: {error}") from None
    if not functions or len({one.name for one in functions}) < len(functions):
        raise Fault("program", "a program needs at least one function, and a name of its own for each")
    return functions


def with_callees(functions: Mapping[str, Function], name: str) -> list[str]:
    """That one last, and each of those that it needs after its own, unless they call one another."""
    ordered, visited = list[str](), set[str]()

    def visit(caller: str) -> None:
        visited.add(caller)
        for callee in sorted(functions[caller].uses & functions.keys()):
            if callee not in visited:
                visit(callee)
        ordered.append(caller)

    visit(name)
    return ordered


def _check(module: ast.Module) -> None:
    level: list[ast.AST] = [module]
    for _ in range(_DEEPEST):
        for node in level:
            if isinstance(node, ast.Import | ast.ImportFrom):
                raise Fault("program", f"line {node.lineno}: a program may import nothing")
            if isinstance(node, ast.Name) and node.id in _FORBIDDEN:
                raise Fault("program", f"line {node.lineno}: a program may not use {node.id}")
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise Fault("program", f"the program is nested deeper than the limit of {_DEEPEST} levels")
