# SPDX-License-Identifier: GPL-2.0-only
"""Makes up a C program from a seed.

Its functions have random signatures and linkage, and call each other with constants, computed
values and their own parameters. Built with -DPRINT, each prints what it was given, and what it
returns. Built without, it uses only some of that, so the optimiser drops and splits parameters.

From FIRST_WIDE_SEED on, the programs also have what calling conventions treat in ways of their own:
more parameters than registers, structs as results, structs of floats, empty and aligned ones, and
wide numbers. On arm64 their pointers may have tags.
"""

import random
from dataclasses import dataclass, field

# Each with its width and whether it is signed.
INTEGERS = {
    "signed char": (8, True), "unsigned char": (8, False), "short": (16, True),
    "unsigned short": (16, False), "int": (32, True), "unsigned int": (32, False),
    "long": (64, True), "unsigned long": (64, False), "_Bool": (1, False),
    "enum mode": (32, True), "handle_t": (16, False),
}
FLOATS = ("double", "float")
# No probe reads these either, but they take registers and stack from the parameters after them.
FILLERS = ("long double", "__int128", "_Complex float", "_Complex double", "vector_t")
FIRST_WIDE_SEED = 101
STRING = "const char *"
WORDS = ("", "a", "north", "south_east", "x1y2z3")
NR_OBJECTS = 3
NR_FILES = 2
MAX_VALUES = 27  # of one function

PRELUDE = """\
#include <stdio.h>

enum mode { MODE_LOW = -2147483647 - 1, MODE_HIGH = 2147483647 };
typedef unsigned short handle_t;

extern volatile unsigned long entered, sink;
unsigned long next(void);
void use_text(const char *text);

#ifdef PRINT
#define SAY(...) printf(__VA_ARGS__)
#define STORE(object) ((void)0)
#else
#define SAY(...) ((void)0)
/* A member that nobody reads need never be written, and no probe could know. */
#define STORE(object) __asm__ volatile("" : : "r"(&object) : "memory")
#endif
"""

WIDE_PRELUDE = """\
typedef int vector_t __attribute__((vector_size(16)));

#ifdef __aarch64__
#define TAG(pointer) ({ __auto_type tagged = (pointer) + 0; \\
	__asm__("orr %0, %0, 0x3c00000000000000" : "+r"(tagged)); tagged; })
#else
#define TAG(pointer) (pointer)
#endif
"""

RUNTIME = """\
volatile unsigned long entered, sink;
static volatile unsigned long state = %d;

__attribute__((noinline)) unsigned long next(void)
{
	state = state * 6364136223846793005UL + 1442695040888963407UL;
	return state ^ state >> 29;
}

__attribute__((noinline)) void use_text(const char *text)
{
	sink = *text;
}
"""


@dataclass
class Variable:
    """A parameter or a member. Its type is a scalar's name or a Struct."""
    name: str
    type: object
    pointer: bool = False
    length: int = 0
    bits: int = 0

    def declaration(self):
        base = f"struct {self.type.name}" if isinstance(self.type, Struct) else self.type
        return (f"{base} {'*' * self.pointer}{self.name}" + f"[{self.length}]" * bool(self.length)
                + f" : {self.bits}" * bool(self.bits))

    def leaves(self, prefix=""):
        """Each scalar that can be reached from it, as (expression, type)."""
        path = prefix + self.name
        for element in [f"{path}[{i}]" for i in range(self.length)] or [path]:
            if isinstance(self.type, Struct):
                for member in self.type.members:
                    yield from member.leaves(element + ("->" if self.pointer else "."))
            else:
                yield element, self.type


@dataclass
class Struct:
    name: str
    members: list
    packed: bool
    aligned: bool = False


@dataclass
class Function:
    name: str
    linkage: str
    file: int
    result: object  # a scalar's name or a Struct
    params: list
    # What it prints, as (expression, type): C and the probe syntax spell these alike.
    values: list = field(default_factory=list)
    results: list = field(default_factory=list)  # the same, as (what follows "$retval", type)
    body: str = ""

    def prototype(self):
        params = ", ".join(param.declaration() for param in self.params)
        return f"{self.linkage} {Variable(self.name, self.result).declaration()}({params})".strip()

    def in_header(self):
        return "inline " in self.linkage


class Program:
    """Has .functions, and .files, which maps names to their text."""

    def __init__(self, seed, nr_functions=12):
        self.random = random.Random(seed)
        self.is_wide = seed >= FIRST_WIDE_SEED
        self.integers = [*INTEGERS, "char"] if self.is_wide else list(INTEGERS)
        self.structs = []
        self.functions = []
        self.called = set()
        for i in range(6):
            self.structs.append(self.make_struct(f"s{i}", small=i < 3))
        self.structs += self.make_wide_structs() if self.is_wide else []
        for i in range(nr_functions):
            self.functions.append(self.make_function(f"fn{i}"))
        self.files = {"common.h": self.header(), "runtime.c": RUNTIME % seed}
        for i in range(NR_FILES):
            self.files[f"part{i}.c"] = self.source(i)

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, items, most):
        chosen = self.random.sample(range(len(items)), min(most, len(items)))
        return [items[i] for i in sorted(chosen)]

    def integer_type(self):
        return self.random.choice(self.integers)

    def make_member(self, name, small):
        if self.chance(0.25):
            kind = self.random.choice(("int", "unsigned int", "long", "unsigned char", "short"))
            return Variable(name, kind, bits=self.random.randint(2, INTEGERS[kind][0] - 1))
        if self.chance(0.1):
            return Variable(name, self.random.choice(FLOATS))
        if not small and self.chance(0.45):
            return Variable(name, self.random.choice(self.structs), pointer=self.chance(0.6))
        if not small and self.chance(0.2):
            return Variable(name, STRING)
        return Variable(name, self.integer_type(), length=self.chance(0.15) * 3)

    def make_struct(self, name, small):
        count = self.random.randint(1, 3) if small else self.random.randint(3, 6)
        return Struct(name, [self.make_member(f"m{i}", small) for i in range(count)],
                      packed=self.chance(0.15))

    def make_wide_structs(self) -> list[Struct]:
        real = self.random.choice(FLOATS)
        kinds = {
            "floats": [real] * self.random.randint(1, 5),
            "mixed": self.random.sample([real, self.integer_type()], 2),
            "words": ["long"] * self.random.randint(2, 3),
            "empty": [],
            "aligned": [self.integer_type()],
            "wide": [self.random.choice(FILLERS)] + ["int"] * self.chance(0.5),
        }
        return [Struct(name, [Variable(f"m{i}", kind) for i, kind in enumerate(members)], False,
                       aligned=name == "aligned") for name, members in kinds.items()]

    def make_param(self, name):
        if self.is_wide and self.chance(0.15):
            return Variable(name, self.random.choice(FILLERS + FLOATS))
        if self.is_wide and self.chance(0.2):
            return Variable(name, self.random.choice(self.structs))
        if self.chance(0.35):
            return Variable(name, self.random.choice(self.structs), pointer=self.chance(0.6))
        if self.chance(0.2):
            return Variable(name, self.random.choice(FLOATS + (STRING,)))
        return Variable(name, self.integer_type())

    def constant(self, kind):
        if kind == STRING:
            return f'"{self.random.choice(WORDS)}"'
        if kind == "vector_t":
            return "(vector_t){ 1, 2, 3, 4 }"
        if kind in FLOATS + FILLERS:
            return f"{self.random.randint(0, 99)}.5"
        return f"({kind}){self.random.choice((0, 1, 2**64 - 1, self.random.getrandbits(64))):#x}UL"

    def initializer(self, variable):
        if variable.pointer:
            return f"&{variable.type.name}_objects[{self.random.randrange(NR_OBJECTS)}]"
        if isinstance(variable.type, Struct):
            return self.struct_initializer(variable.type)
        if variable.length:
            return "{ %s }" % ", ".join(self.constant(variable.type) for _ in range(variable.length))
        return self.constant(variable.type)

    def struct_initializer(self, struct):
        return "{ %s }" % ", ".join(self.initializer(member) for member in struct.members)

    def with_tag(self, pointer: str) -> str:
        return f"TAG({pointer})" if self.is_wide and self.chance(0.5) else pointer

    def argument(self, param, scope, setup):
        """An expression for PARAM from the variables in SCOPE. It may add statements to SETUP."""
        alike = [v.name for v in scope if (v.type, v.pointer) == (param.type, param.pointer)]
        if alike and self.chance(0.6):
            return self.random.choice(alike)
        local = f"t{len(setup)}"
        if isinstance(param.type, Struct):
            setup.append(f"unsigned long {local} = next();")
            value = f"{param.type.name}_objects[{local} % {NR_OBJECTS}]"
            if self.chance(0.4):
                leaves = [path for path, kind in Variable("copy_" + local, param.type).leaves()
                          if kind in self.integers and "->" not in path]
                setup.append(f"struct {param.type.name} copy_{local} = {value};")
                setup.extend(f"{path} = {local} >> 7;" for path in self.some(leaves, 1))
                value = "copy_" + local
                setup.extend([f"STORE({value});"] * param.pointer)
            return self.with_tag(f"&{value}") if param.pointer else value
        if param.type == STRING:
            return self.with_tag(self.constant(STRING))
        if param.type not in self.integers or self.chance(0.25):
            return self.constant(param.type)
        numbers = [path for v in scope for path, kind in v.leaves() if kind in self.integers]
        if numbers and self.chance(0.6):
            operation = self.random.choice(("", "", " + 7", " * 3", " >> 2", " ^ 0x55", " & 0xf0"))
            return f"({param.type})((unsigned long){self.random.choice(numbers)}{operation})"
        setup.append(f"unsigned long {local} = next(){' & 1' * (param.type == '_Bool')};")
        return f"({param.type}){local}"

    def call(self, callee, scope):
        setup = []
        args = ", ".join(self.argument(param, scope, setup) for param in callee.params)
        guard = self.random.choice(("", "", "if (next() & 8) ", "for (int i = 0; i < 2; i++) ",
                                    "for (int i = next() % 3; i > 0; i--) "))
        self.called.add(callee.name)
        member = self.random.choice(callee.results)[0] if isinstance(callee.result, Struct) else ""
        lines = "".join(f"\t\t{line}\n" for line in setup + [f"sum += {callee.name}({args}){member};"])
        return f"\t{guard}{{\n{lines}\t}}\n"

    def make_function(self, name):
        linkage = self.random.choice((
            "", "__attribute__((noinline))", "static", "static __attribute__((noinline))",
            "static __attribute__((noinline))", "static inline __attribute__((unused))",
            "static inline __attribute__((always_inline))"))
        params = [self.make_param(f"p{i}") for i in range(self.random.randint(1, 14 if self.is_wide else 9))]
        function = Function(name, linkage, self.random.randrange(NR_FILES), self.integer_type(),
                            params)
        for param in params:
            function.values += self.some([leaf for leaf in param.leaves() if leaf[1] not in FLOATS + FILLERS],
                                         2 if self.is_wide else 3)
        function.values = function.values[:MAX_VALUES]
        function.results = [("", function.result)]
        if self.is_wide and self.chance(0.6):
            struct = self.random.choice(self.structs)
            numbers = [leaf for leaf in Variable("", struct).leaves() if leaf[1] in self.integers]
            if numbers:
                function.result, function.results = struct, self.some(numbers, 3)
        function.body = self.body(function)
        return function

    @staticmethod
    def say(label, values):
        formats = "".join(" '%s'" if kind == STRING else " %ld" for _, kind in values)
        args = "".join(f", {'(long)' * (kind != STRING)}{path}" for path, kind in values)
        return f'SAY("{label}{formats}\\n"{args});'

    def leave(self, function: Function) -> str:
        label = function.name + "__return"
        if not isinstance(function.result, Struct):
            return f"{self.say(label, [(f'({function.result})sum', 'long')])} return sum;"
        name = function.result.name
        stores = "".join(f"made{path} = sum >> {i}; " for i, (path, _) in enumerate(function.results)
                         if "->" not in path)
        printed = self.say(label, [("made" + path, kind) for path, kind in function.results])
        return f"struct {name} made = {name}_objects[sum % {NR_OBJECTS}]; {stores}{printed} return made;"

    def body(self, function):
        # The store to `entered` keeps any call from being optimised away.
        text = f"\t{self.say(function.name, function.values)}\n\tunsigned long sum = entered++;\n\n"
        leave = self.leave(function)
        numbers = [path for path, kind in function.values if kind in self.integers]
        if numbers and self.chance(0.4):
            # gcc inlines such a test, and splits the rest off as a .part.
            text += f"\tif (__builtin_expect({self.random.choice(numbers)} & 1, 1)) {{ {leave} }}\n"
        steps = [f"\tuse_text({path});\n" if kind == STRING else f"\tsum = sum * 31 + {path};\n"
                 for path, kind in function.values if self.chance(0.7)]
        steps += [f"\tsink = {param.name} > 50;\n" for param in function.params
                  if param.type in FLOATS]
        steps += [f"\t{param.name} = next();\n\tsink = {param.name};\n" for param in function.params
                  if param.type == "int" and self.chance(0.3)]
        callees = [other for other in self.functions
                   if other.in_header() or "static" not in other.linkage
                   or (other.file == function.file and not function.in_header())]
        steps += [self.call(callee, function.params)
                  for callee in self.some(callees, self.random.randint(0, 2))]
        self.random.shuffle(steps)
        return f"{function.prototype()}\n{{\n{text}{''.join(steps)}\t{leave}\n}}\n"

    def header(self):
        parts = [PRELUDE + WIDE_PRELUDE * self.is_wide]
        for struct in self.structs:
            members = "".join(f"\t{member.declaration()};\n" for member in struct.members)
            parts.append(f"struct {struct.name} {{\n{members}}}"
                         f"{' __attribute__((packed))' * struct.packed}"
                         f"{' __attribute__((aligned(16)))' * struct.aligned};\n"
                         f"extern struct {struct.name} {struct.name}_objects[{NR_OBJECTS}];\n")
        parts += [f"{f.prototype()};" for f in self.functions if "static" not in f.linkage]
        parts += [f"void drive{i}(void);" for i in range(NR_FILES)]
        return "\n".join(parts + [f.body for f in self.functions if f.in_header()])

    def source(self, index):
        mine = [f for f in self.functions if f.file == index]
        calls = "".join(self.call(f, []) for f in mine
                        for _ in range(self.random.randint(f.name not in self.called, 2)))
        parts = ['#include "common.h"\n'] + [f.body for f in mine if not f.in_header()]
        parts.append(f"void drive{index}(void)\n{{\n\tunsigned long sum = 0;\n\n{calls}"
                     "\tsink = sum;\n}\n")
        if index == 0:
            for struct in self.structs:
                objects = ",\n\t".join(self.struct_initializer(struct) for _ in range(NR_OBJECTS))
                parts.append(f"struct {struct.name} {struct.name}_objects[] = {{\n\t{objects}\n}};\n")
            drives = "".join(f"\t\tdrive{i}();\n" for i in range(NR_FILES))
            # A page that was never touched cannot be read from a probe.
            parts.append("#include <sys/mman.h>\n\nint main(void)\n{\n\tmlockall(MCL_CURRENT);\n"
                         f"\tfor (int i = 0; i < 3; i++) {{\n{drives}\t}}\n\treturn 0;\n}}\n")
        return "\n".join(parts)
