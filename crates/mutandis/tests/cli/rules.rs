//! The named rules that skip mutants, beside look-alikes that they must leave.

use crate::kit::{Project, text};

/// `expected` is the rule and the original text of each mutant that is ignored.
#[track_caller]
fn assert_skipped(file: &str, code: &str, expected: &[&str]) {
    let project = Project::with(&[(file, code)]);
    let build = format!("cc -c {file}");
    let skipped = |rules: &[&str]| {
        let listed = project.listed(&[&["--build-command", &build], rules].concat());
        let named = listed
            .iter()
            .filter_map(|own| Some(format!("{} {}", own["ignored_by"].as_str()?, text(own, "original"))));
        named.collect::<Vec<_>>()
    };
    assert_eq!(skipped(&[]), expected);
    assert_eq!(skipped(&["--skip", "logging"]), [""; 0]);
}

#[test]
fn in_java() {
    let code = r#"import java.util.*;
        class A {
            int a, all[];
            public int hashCode() { return a == 1 ? a % 360 : a * 31 + all[a - 1]; }
            Object f(String s) {
                if (s.equals("no way")) throw new Failure("code", String.format("bad %s here", s.split("x y")));
                Objects.requireNonNull(s, "is needed");
                return List.of(new ArrayList<>(16), new HashMap<>(a * 2), new StringBuilder(s + (a + 3)), new int[4]);
            }
        }"#.replace("Failure", "OwnException");
    let hash = [
        "hash-codes a == 1 ? a % 360 : a * 31 + all[a - 1]",
        "hash-codes *",
        "hash-codes 31",
        "hash-codes +",
    ];
    let rest = ["messages \"bad %s here\"", "messages \"is needed\"", "capacity 16", "capacity *"];
    assert_skipped("A.java", &code, &[hash, rest].concat());
    let code = r#"class BadException {
            String getMessage() { return "went wrong".trim(); }
            public boolean equals(Object o) { if (this == o) return true; return nonNull(o, "o") == get(o, "key"); }
            boolean is(Object o) { if (this == o) return true; return false; }
            static Object nonNull(Object o, String name) { return o; }
            static Object get(Object o, String name) { return o; }
        }"#;
    assert_skipped("A.java", code, &["messages \"went wrong\"", "no-change this == o", "messages \"o\""]);
}

#[test]
fn in_kotlin() {
    let code = "class A(val all: List<Int>) {\n  fun f() {\n    require(name != \"no one\") { \"is empty\" }\n    show(\"is full\")\n    \
                keep(ArrayList<Int>(8), ArrayList(all + 1))\n  }\n}\n";
    assert_skipped("A.kt", code, &["messages \"is empty\"", "capacity 8"]);
    assert!(Project::with(&[("A.kt", "private const val serialVersionUID = 3L\n")]).listed(&[]).is_empty());
}

#[test]
fn in_python() {
    let code = "def f(a):\n    assert a != 'a b', 'is odd'\n    check('a b') or has_error('c d')\n    raise KeyError('not {} here'.format(a), 'key')\n";
    assert_skipped("a.py", code, &["messages 'is odd'", "messages 'not {} here'"]);
    let code = "def f(a):\n    a.add_argument('a b', help='says so')\n    a.add(description='a cup')\n    b = 'is bad'\n    raise TypeError(b)\n\
                def g(a):\n    b = 'is kept'\n    raise ValueError(a)\n";
    assert_skipped("a.py", code, &["messages 'says so'", "messages 'is bad'", "messages TypeError(b)"]);
    let code = "__author__ = 'me'\n__version__ = '1'\nT = t.TypeVar('T')\nU = make('U')\n";
    assert_skipped("a.py", code, &["metadata 'me'", "metadata t.TypeVar('T')", "metadata 'T'"]);
}

#[test]
fn in_c_and_cpp() {
    let code = "#include <stdlib.h>\n#include <stdio.h>\nchar *f(char *q) {\n  char *p = (char *)malloc(2);\n  if (p == NULL) perror(\"no room\");\n  \
                p = realloc(p, 3);\n  if (!q) puts(\"no name\");\n  return p;\n}\n";
    assert_skipped("a.c", code, &["out-of-memory p == NULL", "messages \"no room\""]);
    let code = "int f(int a, int b) {\n  if (a > b) a = b; /* at most */\n  if (a < 3) { a = 3; }\n  if (a >= b) a = b; // or\n  else a++;\n  \
                if (a <= b) a = b + 1;\n  if (a <= 9) { a = 9; b++; }\n  return a;\n}\n";
    assert_skipped("b.c", code, &["no-change >", "no-change <"]);
    let code = "struct Bad { Bad(const char *); };\nvoid f() { throw Bad(\"went wrong\"); }\n";
    assert_skipped("a.cpp", code, &["messages \"went wrong\""]);
}

#[test]
fn a_loops_own_step_and_its_only_exit() {
    let body = "while (i < n) { if (i == m) { sum++; } sum += 1; i++; }\n do {\n --n; // less\n } while (n > m);\n\
                while (i < n) { i += m; f(i++, n, m); }\n while (ALWAYS) { if (m > 1) break; m = f(m, n, i); }\n\
                while (ALWAYS) { if (m > 2) break; if (n > 2) return i; }\n return sum;";
    let function = |always| {
        format!("int f(int i, int n, int m) {{ int sum = 0;\n{}\n}}", body.replace("ALWAYS", always))
    };
    assert_skipped("a.c", &function("1"), &["loop-step ++", "loop-step --", "loop-step m > 1"]);
    let code = "void g(int *), check_assert(int);\nvoid f(unsigned char n, int i, int *p) {\n\
                for (; n > 0; n--) g(p), i++; for (; i > 0; i--) n++; for (; 0 < n; n--) if (*p) break;\n\
                while (*p < i) { check_assert(p != 0); g(p); } while (*p < n) { check_assert(i--); g(&i); } }";
    assert_skipped("a.c", code, &["loop-step >", "loop-step g(p)"]);
    let skips = "void g(java.util.Iterator<Long> it) { while (it.hasNext()) { it.next(); } while (it.hasNext()) { g(it); it.next().hashCode(); } }";
    let expected = ["loop-step ++", "loop-step --", "loop-step m > 1", "loop-step it.next();"];
    assert_skipped("A.java", &format!("class A {{ {} {skips} }}", function("true")), &expected);
    let code = "fun f(n: Int): Int {\n  var i = 0\n  var sum = 0\n  while (i < n) {\n    sum++\n    i++\n  }\n  \
                while (true) {\n    if (++i >= n)\n      break\n  }\n  return sum\n}\n";
    assert_skipped("A.kt", code, &["loop-step ++", "loop-step ++i >= n"]);
    let code = "def f(i, n):\n    while i < n:\n        i += 1  # next\n        for j in n:\n            n -= 1\n    \
                while True:\n        if g():\n            break\n    while n:\n        if h():\n            break\n";
    assert_skipped("a.py", code, &["loop-step +=", "loop-step g()", "loop-step break"]);
}

#[test]
fn a_call_or_a_flag_that_alone_brings_a_loop_to_its_end() {
    let code = "class A { volatile boolean busy; void f(java.util.Iterator<Long> it, java.util.Deque<Long> all) {\n\
                while (it.hasNext()) { g(it.next()); if (it.hasNext()) g(null); }\n\
                while (it.hasNext()) { h(it.next()); if (busy) break; }\n\
                while (!all.isEmpty()) { all.pop(); // one\n }\n\
                while (all.poll() != null) { g(all); }\n\
                while (busy) { h(all); } while (all.size() > 1) Thread.yield();\n\
                busy = true; while (busy) { if (all == null) busy = false; } busy = false;\n\
                boolean more = true, any_more = true; while (more) { any_more = false; if (busy) more = false; }\n\
                for (java.util.Iterator<Long> at = all.iterator(); at.hasNext();) { g(at.next()); if (at.hasNext()) h(all); }\n\
                boolean left = true; while (left) { left = false; left |= busy; if (it == null) left = true; }\n\
                boolean open = true; while (open) { open = false; open = busy; }\n\
                } void g(Object x) {} void h(Object x) {} }";
    assert_skipped(
        "A.java",
        code,
        &[
            "loop-step g(it.next());",
            "loop-step all.pop();",
            "loop-step false",
            "loop-step g(at.next());",
            "loop-step false",
        ],
    );
    let code = "def f(a, n):\n    while len(a) > n:\n        a.pop()\n    while a.step():\n        g()\n    \
                while a.size > n:\n        h()\n        a.drop()\n    while a:\n        a.clear()\n";
    assert_skipped("a.py", code, &["loop-step a.pop()", "loop-step a.clear()"]);
}
