"""Seeded C++ libraries whose functions reach each other in every way that a compiler has a form for.

Each has PARTS of four kinds, which a test can cut: exports, calls of hooks, slots and initialisers. The last
three each leave a number in `results`.
"""

import random

PARTS = 5
FUNCTIONS = 70

PRELUDE = """
#define API extern "C" __attribute__((visibility("default")))
#define FUNCTION extern "C" __attribute__((noinline)) unsigned
#define PART(...) extern "C" __attribute__((noinline, used, __VA_ARGS__)) void
using Function = unsigned (*)(unsigned);
static volatile unsigned results[64];
API unsigned result(unsigned index) { return results[index]; }
template <typename T> static T* hidden(T* pointer) { asm volatile("" : "+r"(pointer)); return pointer; }
__attribute__((noinline)) static unsigned hash(const char* text, unsigned v) {
  for (text = hidden(text); *text != 0; ++text) v = v * 31 + *text;
  return v;
}
struct Left { virtual unsigned left(unsigned) = 0; unsigned a = 1; };
struct Right { virtual unsigned right(unsigned) = 0; unsigned b = 2; };
struct Failure { unsigned code; };
#ifdef __LP64__  // Cutting this leaves room to move the rest.
API void ballast() { asm volatile(".rept 50000; nop; .endr"); }
#endif
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.texts = [f"text {i} of {self.random.getrandbits(64):x}" for i in range(30)]
        self.texts += [text[5:] for text in self.texts[:5]]  # which the linker merges with their tails
        self.lines = [PRELUDE, *(f"FUNCTION f{i}(unsigned);" for i in range(FUNCTIONS))]
        self.index = 0
        self.methods = []

    def number(self):
        return self.random.randrange(3, 1 << 20)

    def text(self):
        return '"' + self.random.choice(self.texts) + '"'

    def callee(self):
        return f"f{self.random.randrange(self.index + 1, FUNCTIONS)}"

    def calls(self):
        return f"return {self.callee()}(v + {self.number()}) ^ {self.number()};"

    def tail_call(self):
        return f"return v % 3 ? {self.callee()}(v) : {self.callee()}(v / 3);"

    def switch(self):
        cases = "".join(f"case {i}: return {self.callee()}(v / 7) + {self.number()};" for i in range(7))
        return f"switch (v % 8) {{ {cases} }} return v;"

    def strings(self):
        cases = "".join(f"case {i}: text = {self.text()}; break;" for i in range(6))
        return f"const char* text = {self.text()}; switch (v % 7) {{ {cases} }} return hash(text, v);"

    def table(self):
        constant = self.random.choice(["const", "volatile"])
        rows = ",".join(f"{{{self.number()}, {self.callee()}, {self.text()}}}" for _ in range(3))
        table = f"static {constant} struct {{ unsigned n; Function f; const char* s; }} rows[] = {{{rows}}};"
        return f"{table} auto& row = rows[v % 3]; return row.f(hash(row.s, v)) + row.n;"

    def backwards(self):
        table = f"static const Function steps[] = {{{self.callee()}, {self.callee()}}};"
        return f"{table} auto* end = hidden(steps + 2); return end[-1 - int(v % 2)](v / 2);"

    def loop(self):
        body = f"v = v & 4 ? hash({self.text()}, v) : hash({self.text()}, v + counts[i]);"
        counts = f"static unsigned counts[4] = {{{self.number()}}}; hidden(counts);"
        return f"{counts} for (unsigned i = 0; i < 1 + v % 4; ++i) {body} return {self.callee()}(v);"

    def virtual(self):
        name, base = f"Class{self.index}", self.random.choice(["", "virtual"])
        self.lines.append(f"struct {name} : Left, {base} Right {{")
        self.lines.append("unsigned left(unsigned) override; unsigned right(unsigned) override; };")
        for method in ("left", "right"):
            self.lines.append(f"__attribute__((noinline)) unsigned {name}::{method}(unsigned v)")
            self.lines.append(f"{{ v += a + b; {self.calls()} }}")
            self.methods.append(f"{name}().{name}::{method}")
        return f"{name} it; return v % 2 ? hidden<Left>(&it)->left(v) : hidden<Right>(&it)->right(v);"

    def throws(self):
        name = f"Failure{self.index}"
        self.lines.append(f"#if __cpp_exceptions\nstruct {name} : Failure {{}};")
        self.lines.append(f"FUNCTION throw{self.index}(unsigned v) {{")
        self.lines.append(f"if (v % 2) throw {name}{{{{{self.callee()}(v)}}}}; return v; }}\n#endif")
        handler = f"catch (const Failure& e) {{ v = {self.callee()}(hash({self.text()}, e.code)); }}"
        return f"\n#if __cpp_exceptions\ntry {{ v = throw{self.index}(v); }} {handler}\n#endif\nreturn v;"

    def cold(self):
        self.lines.append(f"FUNCTION __attribute__((cold)) cold{self.index}(unsigned v) {{ {self.calls()} }}")
        return f"if (v % 4 == 1) v = cold{self.index}(hash({self.text()}, v)); {self.calls()}"

    def use(self):
        """Reaches a few functions directly, which other parts may reach only in some harder way."""
        callees = self.random.sample([f"f{i}" for i in range(FUNCTIONS)], 2)
        callees += self.random.sample(self.methods, min(2, len(self.methods)))
        return " + ".join(f"{callee}(hash({self.text()}, v))" for callee in callees)

    def write(self):
        forms = [self.calls, self.tail_call, self.switch, self.strings, self.table, self.backwards]
        forms += [self.loop, self.virtual, self.throws, self.cold]
        for self.index in range(FUNCTIONS):
            leaf = f"return v * {self.random.choice([3, 5, 7])} + 1;"  # alike, for identical code folding
            body = forms[self.index % len(forms)]() if self.index < FUNCTIONS - 30 else leaf
            self.lines.append(f"FUNCTION f{self.index}(unsigned v) {{ {body} }}")
        for k in range(PARTS):
            own = f"f{k}(v) + f{k + PARTS}(v)"
            self.lines.append(f"API unsigned export{k}(unsigned v) {{ return {own} + {self.use()}; }}")
            for offset, kind in enumerate(["hook", "slot", "initialiser"]):
                attribute = "constructor" if kind == "initialiser" else ""
                self.lines.append(
                    f"PART({attribute}) {kind}{k}() {{ unsigned v = results[63] + {self.number()};"
                )
                self.lines.append(f"results[{offset * PARTS + k}] = ({self.use()}) | 1; }}")
        self.lines.append('PART() idle() { asm volatile(""); }')
        slots = ", ".join(f"slot{k}" for k in range(PARTS))
        self.lines.append(f'extern "C" {{ void (*volatile slots[])() = {{idle, {slots}}}; }}')
        hooks = " ".join(f"hook{k}();" for k in range(PARTS))
        self.lines.append(f"API void start() {{ for (auto slot : slots) slot(); {hooks} }}")
        return "\n".join(self.lines) + "\n"


def random_program(seed):
    return Writer(seed).write()
