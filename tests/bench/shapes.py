"""Programs that grow in one direction. Each has an entry point `main`, and a test block that runs it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass
class Program:
    text: str
    arguments: str = "1i32"
    has_errors: bool = False


def statements(n: int) -> Program:
    """One function, in which each statement needs the one before it."""
    return program(main(chain(n, lambda i: f"{('add32', 'mul32', 'xor32')[i % 3]}(x_{i - 1}, x_{i // 2})"), f"x_{n}"))


def unused(n: int) -> Program:
    return program(main(chain(n, lambda i: f"add32(x_0, {i}i32)"), "x_0"))


def constants(n: int) -> Program:
    definitions = "".join(f"let {{k_{n + i} : i32}} = {i}i32\n" for i in range(1, n + 1))
    return program(definitions + main(chain(n, lambda i: f"xor32(x_{i - 1}, k_{n + i})"), f"x_{n}"))


def updates(n: int) -> Program:
    """One array, updated in place again and again."""
    first = "  let {a_1 : [8i64]i32} = replicate([8i64], x_0)\n"
    steps = "".join(f"  let {{a_{i} : [8i64]i32}} = a_{i - 1} with [{i % 8}i64] = x_0\n" for i in range(2, n + 1))
    return program(main(f"{first}{steps}  let {{r_{n + 1} : i32}} = a_{n}[1i64]\n", f"r_{n + 1}"))


def views(n: int) -> Program:
    """Each array shares memory with the one before it."""
    first = "  let {a_1 : [8i64]i32} = replicate([8i64], x_0)\n"
    steps = "".join(f"  let {{a_{i} : [8i64]i32}} = a_{i - 1}[0i64 :+ 8i64 * 1i64]\n" for i in range(2, n + 1))
    return program(main(f"{first}{steps}  let {{r_{n + 1} : i32}} = a_{n}[1i64]\n", f"r_{n + 1}"))


def functions(n: int) -> Program:
    """Many functions, each called once."""
    callees = "".join(function(f"f{i}", f"  let {{y_1 : i32}} = xor32(x_0, {i}i32)\n", "y_1") for i in range(1, n + 1))
    return program(callees + main(chain(n, lambda i: f"apply f{i}(x_{i - 1}) : {{i32}}"), f"x_{n}"))


def parameters(n: int) -> Program:
    """One function of many parameters, which it all uses."""
    names = commas(f"p_{n + i} : i32" for i in range(1, n + 1))
    body = chain(n, lambda i: f"xor32(x_{i - 1}, p_{n + i})")
    callee = f"fun wide (x_0 : i32, {names}) : {{i32}} = {{\n{body}  in {{x_{n}}}\n}}\n"
    return program(callee + main(f"  let {{r_1 : i32}} = apply wide({commas(['x_0'] * (n + 1))}) : {{i32}}\n", "r_1"))


def type_errors(n: int) -> Program:
    return program(main(chain(n, lambda i: f"add32(x_{i - 1}, true)"), f"x_{n}"), has_errors=True)


def scope_errors(n: int) -> Program:
    return program(main(chain(n, lambda i: f"add32(x_{i - 1}, y_{n + i})"), f"x_{n}"), has_errors=True)


def consumption_errors(n: int) -> Program:
    """Each view of a constant is updated."""
    steps = "".join(
        f"  let {{a_{i} : [8i64]i32}} = a_{i - 1}\n  let {{b_{n + i} : [8i64]i32}} = a_{i} with [0i64] = x_0\n"
        for i in range(2, n + 1)
    )
    return program("let {a_1 : [8i64]i32} = replicate([8i64], 0i32)\n" + main(steps, "x_0"), has_errors=True)


def syntax_errors(n: int) -> Program:
    return program(main(chain(n, lambda i: f"add32(x_{i - 1} x_0"), f"x_{n}"), has_errors=True)


def faulty_functions(n: int) -> Program:
    callees = "".join(function(f"f{i}", "", "true") for i in range(n))
    return program(callees + main("", "x_0"), has_errors=True)


SHAPES: list[Callable[[int], Program]] = [
    statements,
    unused,
    constants,
    updates,
    views,
    functions,
    parameters,
    type_errors,
    scope_errors,
    consumption_errors,
    syntax_errors,
    faulty_functions,
]


def program(items: str, has_errors: bool = False) -> Program:
    return Program(f"-- ==\n-- input {{ 1i32 }}\nname_source {{100000000}}\n\n{items}", has_errors=has_errors)


def main(body: str, result: str) -> str:
    return f'entry("main", {{x: i32}}, i32)\n  entry_main (x_0 : i32) : {{i32}} = {{\n{body}  in {{{result}}}\n}}\n'


def function(name: str, body: str, result: str) -> str:
    return f"fun {name} (x_0 : i32) : {{i32}} = {{\n{body}  {'in ' if body else ''}{{{result}}}\n}}\n"


def chain(n: int, expression: Callable[[int], str]) -> str:
    """Binds `x_1` to `x_n`."""
    return "".join(f"  let {{x_{i} : i32}} = {expression(i)}\n" for i in range(1, n + 1))


def commas(items: Iterable[str]) -> str:
    return ", ".join(items)
