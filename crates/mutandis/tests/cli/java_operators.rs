//! What each Java operator changes. javac starts once for each listing, so one holds many cases.

use crate::kit::{Project, text};

const FILE: &str = "src/main/java/A.java";

/// Checks the changed line of each mutant of a class with these members.
#[track_caller]
fn assert_mutants(members: &str, operators: &str, expected: &[&str]) {
    let code =
        format!("import java.util.*;\nclass A {{ int a, b; char c; String s; Object o;\n{members}\n}}\n");
    let changed_line = |mutant: &serde_json::Value| {
        let at = |key| mutant[key].as_u64().unwrap() as usize;
        let edited = [&code[..at("start")], text(mutant, "replacement"), &code[at("end")..]].concat();
        edited.lines().nth(at("line") - 1).unwrap().trim().to_owned()
    };
    let mutants = Project::with(&[(FILE, &code)]).listed(&["--operators", operators]);
    assert_eq!(mutants.iter().map(changed_line).collect::<Vec<_>>(), expected);
}

#[track_caller]
fn assert_in_body(body: &str, operators: &str, expected: &[&str]) {
    assert_mutants(&format!("void f() {{\n{body}\n}}"), operators, expected);
}

#[test]
fn signs_change_between_numbers_and_never_between_strings() {
    assert_in_body(
        "a = a+-b;\na >>>= b;\ns += s + a + Lib.x;\no = Lib.x + \"é\" + b;\no = a < b == o instanceof A;",
        "arithmetic,assignment,relational",
        &["a = a- -b;", "a <<= b;", "o = a <= b == o instanceof A;", "o = a < b != o instanceof A;"],
    );
}

#[test]
fn a_sign_that_binds_differently_brings_parentheses() {
    assert_in_body(
        "a = a - b * a;\no = x && y || z;",
        "arithmetic:stronger,logical",
        &[
            "a = a * (b * a);",
            "a = a + b * a;",
            "a = a - (b + a);",
            "a = a - b / a;",
            "o = (x && y) && z;",
            "o = (x || y) || z;",
        ],
    );
}

#[test]
fn literals_stay_within_their_types() {
    assert_in_body(
        "a = 0x7fffffff;\na = -1;\no = 1.5f;\nc = '\\t';\nc = '&';\ns = \"\";\nwhile (true) switch (a) { case 1: }",
        "literal",
        &["a = 2147483646;", "a = 0;", "o = 2.5f;", "c = '\\12';", "c = '\\'';", "s = \"mutandis\";"],
    );
}

#[test]
fn a_sign_that_widens_leaves_one_that_widens_too() {
    assert_in_body(
        "o = -a;\no = -c;\nfor (;; a++)\nb++;",
        "unary-removal,unary-replacement",
        &["o = a;", "o = +c;", "b--;"],
    );
}

#[test]
fn returned_values_fit_their_methods() {
    assert_mutants(
        "Long f() { return x; }\nSet<A> g() { return x; }\nLib h() { return(x); }\nboolean i() { return true; }\n\
         int j() { return 0; }\nOptional<A> k() { return Optional.empty(); }\nA l() { return null; }",
        "return-value",
        &[
            "Long f() { return 0L; }",
            "Set<A> g() { return java.util.Collections.emptySet(); }",
            "Lib h() { return null; }",
            "boolean i() { return false; }",
        ],
    );
}

#[test]
fn edits_keep_pattern_variables_and_what_a_catch_needs() {
    assert_in_body(
        "if (o instanceof A x && x.a > b) f();\ntry { wait(); } catch (InterruptedException e) {}\n\
         try { wait(); } catch (Exception e) {}",
        "condition:stronger,call-removal,logical",
        &[
            "if ((o instanceof A x && x.a > b) && false) f();",
            "if (o instanceof A x && x.a > b) {}",
            "try { if (false) wait(); } catch (InterruptedException e) {}",
            "try {  } catch (Exception e) {}",
        ],
    );
}

#[test]
fn streams_exceptions_and_switches_change() {
    assert_in_body(
        "o = List.of(a).stream().skip(b).noneMatch(null);\no = Lib.skip(a).anyMatch(b);\n\
         a = switch (a) { case 1 -> a; case 2 -> b; default -> b; };\nthrow new Error(s, null);",
        "functional,exception,branch-removal:stronger",
        &[
            "o = List.of(a).stream().noneMatch(null);",
            "o = List.of(a).stream().skip(b).anyMatch(null);",
            "a = switch (a) { case 1 -> b; case 2 -> b; default -> b; };",
            "throw new RuntimeException(s);",
        ],
    );
}

#[test]
fn functions_and_calls_can_be_left_out() {
    let code = "package shop; class Cart { @Max(1) static final long serialVersionUID = 1;
        void add() { log.info(\"a\"); audit.record(2); System.out.println(); work(); }
        class Line { int total() { return 3; } public String toString() { return null; } } }";
    let project = Project::with(&[("src/main/java/shop/Cart.java", code)]);
    let listed = |arguments: &[&str]| -> Vec<String> {
        let row = |mutant: &serde_json::Value| {
            format!("{} {}", text(mutant, "function"), mutant["ignored_by"].as_str().unwrap_or("tried"))
        };
        let mut rows: Vec<_> = project.listed(arguments).iter().map(row).collect();
        rows.dedup();
        rows
    };
    assert_eq!(
        listed(&["--skip-calls", "audit.*,java.io.PrintStream", "--exclude-function", "Line"]),
        ["Cart.add logging", "Cart.add skip-calls", "Cart.add tried"]
    );
    assert_eq!(
        listed(&["--only-function", "shop.Cart.Line", "--exclude-function", "toS*"]),
        ["Cart.Line.total tried"]
    );
}

#[test]
fn what_javac_cannot_read_is_named_and_saved_forms_do_not_matter() {
    let code = "class A {\n    // größe 🍵\n    int f(int a) { return a + a; }\n}\n";
    let project = Project::with(&[(FILE, code)]);
    let clean = project.listed(&[]);
    project.write(FILE, format!("\u{feff}{}", code.replace('\n', "\r\n").replace("    ", "\t")));
    project.write("src/Broken.java", "class Broken {\nint f() { return 1 +; } }");
    project.write(
        "src/Deep.java",
        format!("class Deep {{ int x = {}1{}; }}", "(".repeat(1001), ")".repeat(1001)),
    );
    let ran = project
        .run(&["list", "--format", "json"])
        .says("finds a syntax error on line 2")
        .says("src/Deep.java is not mutated: it nests more than 1000 levels deep");
    let essence = |mutant: &serde_json::Value| ["id", "line", "original"].map(|key| mutant[key].clone());
    assert!(ran.json()["mutants"].as_array().unwrap().iter().map(essence).eq(clean.iter().map(essence)));
    assert_eq!(clean.len(), 2);
}
