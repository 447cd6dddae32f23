"""Reach and cycles among names that refer to each other. Nothing here recurses."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeAlias, TypeVar

Edges: TypeAlias = Callable[[str], Iterable[str]]
T = TypeVar("T", bound=Hashable)


def reachable(starts: Iterable[T], edges: Callable[[T], Iterable[T]]) -> list[T]:
    """`starts` and all that they lead to, nearest first."""
    reached = list(dict.fromkeys(starts))
    seen = set(reached)
    for name in reached:
        for target in edges(name):
            if target not in seen:
                seen.add(target)
                reached.append(target)
    return reached


def components(starts: Iterable[str], edges: Edges) -> Iterator[list[str]]:
    """Tarjan's strongly connected components, each after those that it leads to."""
    order: dict[str, int] = {}
    low: dict[str, int] = {}  # only of the names that are still on the stack
    stack: list[str] = []
    path: list[tuple[str, Iterator[str], int]] = []

    def enter(name: str) -> None:
        order[name] = low[name] = len(order)
        path.append((name, iter(edges(name)), len(stack)))
        stack.append(name)

    for start in starts:
        if start not in order:
            enter(start)
        while path:
            name, targets, height = path[-1]
            target = next(targets, None)
            if target is not None and target not in order:
                enter(target)
            elif target is not None:
                low[name] = min(low[name], low.get(target, low[name]))
            else:
                path.pop()
                if path:
                    low[path[-1][0]] = min(low[path[-1][0]], low[name])
                if low[name] == order[name]:
                    component, stack[height:] = stack[height:], []
                    for member in component:
                        del low[member]
                    yield component


def in_cycles(starts: Iterable[str], edges: Edges) -> set[str]:
    """The names that lead back to themselves."""
    return {
        name
        for component in components(starts, edges)
        for name in component
        if len(component) > 1 or name in edges(name)
    }
