# SPDX-License-Identifier: GPL-2.0-only
"""Makes up a C program from a seed, with one statement on each line.

The statements come from a small stock, so that many are alike and the optimiser merges them.
"""

import random

PRELUDE = """\
unsigned int next(void);
void use(long n), other(long n);
int a[99], b[99], g, h;
"""

RUNTIME = """\
static unsigned long state;
volatile long sink;
unsigned int next(void) { return (state = state * 6364136223846793005UL + 1442695040888963407UL) >> 40; }
void use(long n) { sink = n; }
void other(long n) { sink = -n; }
"""

REPORT = """\
#include <stdio.h>
static unsigned long runs[%d];
__attribute__((destructor)) static void report(void)
{
	for (int line = 0; line < sizeof(runs) / sizeof(*runs); line++)
		printf("%%lu\\n", runs[line]);
}
"""

SIMPLE = ("use(1);", "use(2);", "use(x);", "other(1);", "other(y);", "g = 1;", "g++;", "h += x;",
          "x = next();", "y = next();", "y += x;", "x = x * 3 + 1;", "a[x % 99] = y;")
CONDITIONS = ("next() & 1", "next() % 3 == 0", "x & 2", "y % 3 == 1", "x > y", "g & 1",
              "x & 4 && next() & 1", "y & 1 || next() & 1")
HEADS = ("for (int i = 0; i < 3; i++)", "for (int i = 0; i < 32; i++)",
         "for (int i = 0; i < n; i++)", "for (int i = next() % 20; i > 0; i--)")
TURNS = ("a[i] += b[i];", "b[i] = x;", "a[i] = 0;", "y += a[i];", "b[i] = a[i];", "use(i);")


class Statements:
    """.text is the program. .lines has the numbers of the lines whose runs are counted."""

    def __init__(self, seed: int, nr_functions: int = 8) -> None:
        self.random = random.Random(seed)
        self.source = PRELUDE.splitlines()
        self.lines: list[int] = []
        for i in range(nr_functions):
            self.function(f"fn{i}")
        calls = "".join(f"fn{i}(next(), i * 7 % 40); " for i in range(nr_functions))
        self.source.append(f"int main(void) {{ for (int i = 0; i < 12; i++) {{ {calls}}} }}")
        self.text = "\n".join(self.source) + "\n"

    def counting_text(self) -> str:
        """The same program, which prints how often each line ran, from a line 0 on."""
        return REPORT % len(self.source) + "".join(
            f"runs[{number}]++;" * (number in self.lines) + f"{line}\n"
            for number, line in enumerate(self.source, 1))

    def add(self, depth: int, text: str, counted: bool = True) -> None:
        self.source.append("\t" * depth + text)
        self.lines += [len(self.source)] * counted

    def function(self, name: str) -> None:
        self.add(0, f"__attribute__((noinline)) int {name}(unsigned int x, int n)", False)
        self.add(0, "{", False)
        self.add(1, "unsigned int y = next();")
        start = len(self.source)
        self.block(1, self.random.randint(3, 6), False)
        if any("goto" in line for line in self.source[start:]):
            self.add(0, "out:", False)
        self.add(1, "use(y);")
        self.add(1, "return x;")
        self.add(0, "}", False)

    def nested(self, depth: int, head: str, in_loop: bool, exits: tuple[str, ...] = ()) -> None:
        self.add(depth, head + " {", head.startswith("if"))
        self.block(depth + 1, self.random.randint(not exits, 2), in_loop)
        if exits:
            self.add(depth + 1, self.random.choice(exits))
        self.add(depth, "}", False)

    def block(self, depth: int, length: int, in_loop: bool) -> None:
        choose = self.random.choice
        for _ in range(length):
            kind = choose(["simple"] * 2 * depth + ["if", "else", "exit", "exit", "loop"] * (depth < 4))
            if kind == "simple":
                self.add(depth, choose(TURNS + SIMPLE[:in_loop * 3] if in_loop else SIMPLE))
            elif kind == "loop" and not in_loop:
                self.nested(depth, choose(HEADS), True)
            elif kind == "exit":
                self.nested(depth, f"if ({choose(CONDITIONS)})", in_loop,
                            ("return -1;", "return -1;", "return y;", "goto out;")
                            + ("break;", "continue;") * in_loop)
            else:
                self.nested(depth, f"if ({choose(CONDITIONS)})", in_loop)
                if kind == "else":
                    self.nested(depth, "else", in_loop)
