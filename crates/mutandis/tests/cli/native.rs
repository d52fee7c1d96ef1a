//! `mutandis` on C and C++: what it mutates, and the builds and test frameworks that it drives.

use crate::kit::{Project, text};

const SUMS: &[&str] = &["add caught", "half missed", "unused uncovered"];
const CHECK: &str =
    "int add(int, int), half(int, int);\nint main(void) { half(4, 2); return add(2, 3) != 5; }\n";

/// Each mutant of a file, as the line that it leaves.
#[track_caller]
fn assert_mutants(file: &str, code: &str, operators: &str, expected: &[&str]) {
    let project = Project::with(&[(file, code)]);
    let mutants = project.listed(&["--operators", operators, "--build-command", &format!("cc -c {file}")]);
    let line = |mutant: &serde_json::Value| {
        let [start, end, line] = ["start", "end", "line"].map(|key| mutant[key].as_u64().unwrap() as usize);
        let edited = [&code[..start], text(mutant, "replacement"), &code[end..]].concat();
        edited.lines().nth(line - 1).unwrap().trim().to_owned()
    };
    assert_eq!(mutants.iter().map(line).collect::<Vec<_>>(), expected);
}

#[track_caller]
fn assert_in_body(body: &str, operators: &str, expected: &[&str]) {
    let code = format!(
        "#define ID(x) x\n#define TWO (1 + 1)\nint g(int);\nint f(int a, int b, char *p) {{\n{body}\n}}\n"
    );
    assert_mutants("a.c", &code, operators, expected);
}

#[test]
fn a_sign_changes_only_where_the_types_allow_it() {
    assert_in_body(
        "p += a; a = p - p; p = 1 + p;",
        "arithmetic,assignment",
        &["p -= a; a = p - p; p = 1 + p;"],
    );
    assert_in_body("a * 0; 1.0 / a;", "arithmetic:stronger", &["a + 0; 1.0 / a;", "a * 0; 1.0 * a;"]);
    assert_in_body("a+-b; a*/**/b;", "arithmetic", &["a- -b; a*/**/b;", "a+-b; a/ /**/b;"]);
}

#[test]
fn a_sign_that_binds_differently_keeps_the_grouping() {
    assert_in_body("a && b && p;", "logical", &["(a || b) && p;", "a && b || p;"]);
    assert_in_body("a | b | TWO;", "bitwise", &["(a | b) & TWO;", "a & b | TWO;"]);
}

#[test]
fn a_macros_arguments_are_mutated_and_its_body_is_not() {
    assert_in_body(
        "return ID(a + TWO);",
        "arithmetic,literal,return-value",
        &["return ID(0);", "return ID(a - TWO);"],
    );
    assert_in_body(
        "if (ID(a) == TWO) g(a);",
        "condition,call-removal",
        &["if (0) g(a);", "if (ID(a) == TWO) (void)0;"],
    );
}

#[test]
fn a_negation_keeps_its_type_unless_only_its_truth_matters() {
    assert_in_body(
        "a = !p; if (!p) a++;",
        "unary-removal",
        &["a = !!p; if (!p) a++;", "a = !p; if (p) a++;"],
    );
}

#[test]
fn a_sign_leaves_a_plus_where_its_operand_alone_would_have_another_type() {
    assert_in_body(
        "g(-*p); g(-a); a = ~*p;",
        "unary-removal",
        &["g(+ *p); g(-a); a = ~*p;", "g(-*p); g(a); a = ~*p;", "g(-*p); g(-a); a = *p;"],
    );
}

#[test]
fn a_function_that_libclang_drops_in_silence_is_named() {
    let project = Project::with(&[
        ("vendor/odd.h", "__decltype(__builtin_has_attribute(int, cold)) odd();\n"),
        (
            "a.cpp",
            "#include \"vendor/odd.h\"\nint f(int a) { return odd() + a; }\nint g(int a) { return a + a; }\n",
        ),
    ]);
    let listing = project.run(&["list", "--operators", "arithmetic", "--build-command", "g++ -c a.cpp"]);
    let listing =
        listing.exits(0).prints("g()").says("a.cpp:2 is not mutated").says("a declaration that it uses");
    assert_eq!(listing.stdout.lines().count(), 1);
}

#[test]
fn types_labels_tables_and_null_pointers_are_left_alone() {
    let code = "enum { A = 1 };\nint table[2] = {3, 4};\nint limit = 5;\ntemplate <int N> int get();\n\
        int *f(int a) { char s[] = \"x\"; switch (a) { case 6: get<7>(); } a = sizeof(8); return 0; }\n";
    let code = format!("{code}template <class T> T *g(T *p) {{ T *q = 0; p = 0; return 0; }}\n");
    assert_mutants("a.cpp", &code, "literal", &["int limit = 6;"]);
}

#[test]
fn headers_are_mutated_once_and_tests_vendored_and_unbuilt_code_not_at_all() {
    let sum = |name: &str| format!("static int {name}(int a) {{ return a + a; }}\n");
    let project = Project::with(&[
        ("Makefile", "all: a.o a_test.o\n"),
        ("a.h", &sum("header")),
        ("vendor/v.h", &sum("vendored")),
        ("windows.c", &sum("unbuilt")),
        (
            "a.c",
            "#include \"a.h\"\n#include \"vendor/v.h\"\n#include <ctype.h>\nint f(int a) { log_debug(a - a); }\n",
        ),
        ("a_test.c", &format!("#include \"a.h\"\n{}", sum("tested"))),
    ]);
    let listing = project
        .run(&["list", "--operators", "arithmetic"])
        .exits(0)
        .says("windows.c")
        .says("does not compile it");
    assert_eq!(listing.stdout.lines().count(), 2);
    listing.prints("a.h:1").prints("header()").prints("logging");
}

#[test]
fn a_file_as_it_is_really_saved_has_the_same_mutants() {
    let code =
        "/* é */\n#define ID(x) \\\n x\nint f(int a) {\n\tif (a >\n ID(1)) return \"ü\"[0];\n return a;\n}";
    let ids = |code: &str, compiler: &str| {
        let project = Project::with(&[("é a.c", code)]);
        let mutants = project.listed(&["--build-command", &format!("{compiler} -c *.c")]);
        mutants.iter().map(|mutant| format!("{} {}", mutant["id"], mutant["line"])).collect::<Vec<_>>()
    };
    let (clean, saved) = (ids(code, "gcc"), format!("\u{feff}{}", code.replace('\n', "\r\n")));
    assert_eq!(clean.len(), 7);
    assert_eq!([ids(&saved, "gcc"), ids(&saved, "clang")], [clean.clone(), clean]);
}

#[test]
fn code_that_nests_past_the_limit_is_named_and_the_rest_is_mutated() {
    let nested =
        |open: &str, inner: &str, close: &str| [&open.repeat(1500), inner, &close.repeat(1500)].concat();
    let bodies = [
        ("brackets.c", format!("return {}x{};", "(".repeat(6000), ")".repeat(6000))),
        ("signs.c", format!("return {}x;", "!".repeat(6000))),
        ("branches.c", nested("if (x) return x; else ", "return x;", "")),
        ("macros.c", format!("return {};", nested("SAME(", "x", ")"))),
        ("lists.c", format!("int y = {}; return y;", nested("{", "x", "}"))),
        ("templates.cpp", format!("{} *y = 0; return !y;", nested("Box<", "int", " >"))),
    ];
    let project = Project::with(&[]);
    for (file, body) in &bodies {
        let start =
            if file.ends_with(".c") { "#define SAME(x) (x)" } else { "template <class T> struct Box;" };
        project.write(
            file,
            format!("{start}\nint deep(int x) {{ {body} }}\nint flat(int x) {{ return x + x; }}\n"),
        );
    }
    let listing = project.run(&["list", "--operators", "arithmetic", "--build-command", "gcc -c *.c *.cpp"]);
    bodies.iter().fold(listing.exits(0), |listing, (file, _)| {
        match file.strip_suffix(".c") {
            Some(_) => listing.says(&format!("{file}:2 is not mutated: it nests more than 1000")),
            // A type holds no mutants, so its depth only must not crash anything.
            None => listing,
        }
        .prints(&format!("{file}:3"))
    });
}

fn sums(files: &[(&str, &str)]) -> Project {
    let project = Project::copy_of("testdata/native/frameworks");
    project.write("mutandis.toml", "operators = [\"arithmetic\"]\n");
    project.write("test.c", CHECK);
    files.iter().for_each(|(path, text)| project.write(path, text));
    project
}

#[track_caller]
fn assert_judged(project: &Project, options: &[&str], killer: &str) {
    let before = project.files();
    project.run(&[&["run"], options].concat()).exits(1);
    project.assert_fast();
    assert_eq!(project.verdicts(), SUMS);
    assert_eq!(project.report()["mutants"][0]["caught_by"], killer);
    assert_eq!(project.files(), before);
}

#[test]
fn the_examples_pass_and_still_show_their_gaps() {
    Project::copy_of("examples/c").run(&["run"]).exits(0).prints("even.c:9 no test runs the code");
    Project::copy_of("examples/cpp")
        .run(&["run"])
        .exits(0)
        .prints("tests pass even when >= becomes > in total()");
}

#[test]
fn meson_is_detected() {
    let project =
        sums(&[("meson.build", "project('s', 'c')\ntest('sums', executable('t', 'test.c', 'sums.c'))\n")]);
    assert_judged(&project, &[], "sums");
    project.run(&["audit"]).exits(0);
}

#[test]
fn tests_that_are_off_by_default_or_unknown_to_ctest_are_found() {
    let start = "cmake_minimum_required(VERSION 3.10)\nproject(s C CXX)\noption(S_BUILD_TESTS \"\" OFF)\nif(S_BUILD_TESTS)\n";
    let project = sums(&[(
        "CMakeLists.txt",
        &format!("{start}add_executable(s_tests doctest_test.cpp sums.c)\nendif()\n"),
    )]);
    project.run(&["run"]).exits(1);
    assert_eq!(project.verdicts(), SUMS);
    project.assert_fast();

    let build = "project('s', 'c')\nif get_option('tests')\ntest('sums', executable('t', 'test.c', 'sums.c'))\nendif\n";
    let options = "option('tests', type: 'boolean', value: false)\n";
    assert_judged(&sums(&[("meson.build", build), ("meson_options.txt", options)]), &[], "sums");
}

#[test]
fn a_unit_that_the_tests_make_anew_is_compiled_anew() {
    let makefile = "all:\n\ttrue\ncheck:\n\t$(CC) -o show show_test.c sums.c && ./show > made_test.c\n\t$(CC) -o made made_test.c && ./made\n";
    let show = "#include <stdio.h>\nint add(int, int), half(int, int);\n\
                int main(void) { half(4, 2); printf(\"int main(void) { return %d != 5; }\", add(2, 3)); }\n";
    let project = sums(&[("Makefile", makefile), ("show_test.c", show)]);
    assert_judged(&project, &["--workers", "1"], "make check");
}

#[test]
fn autotools_are_detected() {
    let project = sums(&[
        (
            "configure.ac",
            "AC_INIT([s], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        ),
        ("Makefile.am", "check_PROGRAMS = t\nt_SOURCES = test.c sums.c\nTESTS = t\n"),
    ]);
    assert_judged(&project, &[], "make check");
}

#[test]
fn a_makefile_that_is_up_to_date_and_knows_no_headers_is_judged_rightly() {
    let project = sums(&[
        (
            "Makefile",
            "t: test.o all.o\n\t$(CC) -o $@ $^\npassed: t\n\t./t\n\ttouch $@\ntest: passed\n.PHONY: test\n",
        ),
        ("all.c", "#include \"sums.h\"\n"),
    ]);
    project.shell("mv sums.c sums.h && make test").exits(0);
    assert_judged(&project, &[], "make test");
    project.run(&["audit"]).exits(0);
}

#[test]
fn a_test_command_that_builds_with_ninja_stays_on_the_fast_engine() {
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(s C)\nadd_executable(t test.c sums.c)\n";
    let command = "cmake --build out && out/t";
    assert_judged(
        &sums(&[("CMakeLists.txt", rules)]),
        &["--build-command", "cmake -B out -G Ninja", "--test-command", command],
        command,
    );
}

#[test]
fn what_cmake_left_among_the_sources_is_not_used_and_a_test_may_build_the_next() {
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(s C)\nenable_testing()\n\
        add_executable(t EXCLUDE_FROM_ALL test.c sums.c)\n\
        add_test(NAME make COMMAND cmake --build . --target t)\nadd_test(NAME sums COMMAND t)\n";
    let project = sums(&[("CMakeLists.txt", rules)]);
    project.shell("cmake . && ctest").exits(0);
    assert_judged(&project, &[], "sums");
}

#[test]
fn a_mutant_also_acts_in_a_copy_that_the_build_makes() {
    let copies = [
        "cat test.c sums.c > both.c && cc both.c",
        "cp -p sums.c copy.h && cc -include copy.h test.c",
        "cc -E sums.c > copy.i && cc test.c copy.i",
        "cc test.c -xc - < sums.c",
    ];
    for copy in copies {
        let project = sums(&[]);
        let build = format!("cc -c sums.c && {copy}");
        project.run(&["run", "--build-command", &build, "--test-command", "./a.out"]).exits(1);
        assert_eq!(project.verdicts(), ["add caught", "half missed", "unused missed"], "{copy}");
    }
}

#[test]
fn a_source_is_woven_when_its_command_also_compiles_its_input() {
    let build = "cc -c sums.c && cc sums.c -xc - < test.c";
    assert_judged(&sums(&[]), &["--build-command", build, "--test-command", "./a.out"], "./a.out");
}

#[test]
fn an_edit_that_may_leave_a_variable_unset_gets_a_build_if_a_test_runs_it() {
    let code = "int set(int *a) { return *a = 1; }\n\
        int unset(void) { int a; set(&a); return a; }\n\
        int tested(void) { int a; if (set(&a)) return a; return 0; }\n\
        int again(void) { int a = 0, b; set(&a); b = a; set(&b); return b; }\n\
        int unused(void) { int a; set(&a); return a; }\n\
        int main(void) { return 0 * (unset() + tested() + again()); }\n";
    let project = Project::with(&[("a.c", code), ("Makefile", "a: a.c\ntest: a\n\t./a\n")]);
    project.run(&["run", "--operators", "call-removal,condition"]).exits(1);
    let report = project.report();
    let is_built = report["mutants"].as_array().unwrap().iter().map(|mutant| mutant["tier"] == "compiled");
    assert_eq!(is_built.collect::<Vec<_>>(), [true, true, false, false, false]);
    assert_eq!(project.verdicts()[4], "unused uncovered");
}

/// gcc turns this `printf` into `puts`, which crashes on a null pointer.
#[test]
fn a_switch_leaves_the_compiler_its_view_of_a_format() {
    let code = "#include <stdio.h>\nchar *volatile none;\n\
        void show(int is_known, char *name) { printf(\"%s\\n\", is_known ? name : none); }\n";
    let test = "void show(int, char *);\nint main(void) { show(1, \"a\"); return 0; }\n";
    let project = Project::with(&[("show.c", code), ("test.c", test)]);
    let commands = ["--build-command", "gcc show.c test.c", "--test-command", "./a.out"];
    project.run(&[&["run", "--operators", "literal,condition"], &commands[..]].concat()).exits(1);
    project.assert_fast();
    assert_eq!(project.verdicts(), ["show missed", "show caught"]);
}

#[test]
fn the_reference_engine_takes_an_edit_out_again_after_a_timeout() {
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(s C)\nenable_testing()\n\
        add_executable(t sums.c tests/t.c)\nadd_test(NAME t COMMAND t)\n";
    let code = "int endless(int a, int b) { return a + b; }\nint unchecked(int a, int b) { return a + b; }\n";
    let test = "int endless(int, int);\nint main(void) { while (endless(2, 3) != 5) {} return 0; }\n";
    let project = Project::with(&[("CMakeLists.txt", rules), ("sums.c", code), ("tests/t.c", test)]);
    let options =
        "--engine reference --workers 1 --operators arithmetic --timeout-allowance 2 --format jsonl";
    let ran = project.shell(&format!("mutandis run {options}")).exits(1);
    assert_eq!(project.verdicts(), ["endless timeout", "unchecked missed"]);
    // A copy that still held the first edit would give the second mutant a timeout, and only later its verdict.
    let mentions = Vec::from_iter(ran.stdout.lines().filter(|line| line.contains("\"unchecked\"")));
    assert!(
        !mentions.is_empty() && mentions.iter().all(|line| !line.contains("\"timeout\"")),
        "{mentions:?}"
    );
}

#[test]
fn a_twin_that_the_build_does_not_make_is_no_copy() {
    let project = sums(&[("Makefile", "all: twin.o\n\t$(CC) test.c sums.c\ntest:\n\t./a.out\n")]);
    project.write("twin.c", project.read("sums.c"));
    project.run(&["run", "sums.c"]).exits(1);
    assert_eq!(project.verdicts(), SUMS);
}

#[test]
fn an_edit_that_no_switch_can_stand_for_gets_a_build() {
    let code = "#define SQUARE(x) x * x\nint twice(int a, int b) { return SQUARE(a + b); }\n\
        int counts(void) { return __COUNTER__ + 5; }\n\
        int main(void) { return counts() < 0 || twice(5, 2) < 0 || !__COUNTER__; } // nomut\n";
    let project = Project::with(&[
        ("a.c", code),
        ("arguments", "'a.c' -o a"),
        ("Makefile", "a: a.c\n\tcc @arguments\ntest: a\n\t./a\n"),
    ]);
    project.run(&["run", "--operators", "arithmetic,return-value"]).exits(1);
    let judged: Vec<_> = project.verdicts().into_iter().filter(|own| !own.ends_with("ignored")).collect();
    assert_eq!(judged, ["twice missed", "twice caught", "counts caught", "counts caught"]);
}

/// The value of `key`, the verdict and the tier of each mutant that compiles.
fn viable(project: &Project, key: &str) -> Vec<String> {
    let line = |mutant: &serde_json::Value| {
        [key, "verdict", "tier"].map(|key| mutant[key].as_str().unwrap()).join(" ")
    };
    let report = project.report();
    report["mutants"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|mutant| mutant["verdict"] != "unviable")
        .map(line)
        .collect()
}

/// `twice.c` holds both widths of `both.h`, but only another unit holds the wide form of `apart.h`.
#[test]
fn a_literal_that_a_macro_also_makes_wide_is_mutated_in_each_width() {
    let both = "int F(one)(void) { return T('a'); }\nint F(text)(void) { const C *s = T(\"ab\"); return *s; }\n\
        int F(shown)(void) { return SHOWN(T('a')); }\nint F(outer)(void) { return F(one)(); }\n";
    let narrow = "#define F(x) f##x##A\n#define T(x) x\n#define C char\n#define SHOWN(x) x\n";
    let wide = "#undef F\n#undef T\n#undef C\n#undef SHOWN\n#define F(x) f##x##W\n#define T(x) L##x\n#define C __WCHAR_TYPE__\n\
        #define TEXT(x) #x\n#define SHOWN(x) (x, TEXT(x)[2])\n";
    let test = "int main(void) { foneA(), ftextA(), fshownA(), fouterA(), fapartA();\n\
        return foneW() + ftextW() + fshownW() + fouterW() + fapartW() != 5 * 'a'; }\n";
    let project = Project::with(&[
        ("both.h", both),
        ("apart.h", "int F(apart)(void) { return T('a'); }\n"),
        (
            "twice.c",
            &format!("{narrow}#include \"both.h\"\n#include \"apart.h\"\n{wide}#include \"both.h\"\n"),
        ),
        ("wide.c", &format!("{wide}#include \"apart.h\"\n")),
        ("test.c", test),
    ]);
    let commands = ["--build-command", "cc -std=gnu89 twice.c wide.c test.c", "--test-command", "./a.out"];
    project.run(&[&["run", "--operators", "literal,return-value"], &commands[..]].concat()).exits(0);
    project.assert_fast();
    let expected = [
        "T('a') caught compiled",
        "'a' caught compiled",
        "T('a') caught compiled",
        "'a' caught warm",
        "\"ab\" caught warm",
        "*s caught warm",
        "SHOWN(T('a')) caught compiled",
        "'a' caught compiled",
        "F(one)() caught warm",
    ];
    assert_eq!(viable(&project, "original"), expected);
}

#[test]
fn code_that_acts_just_by_being_there_is_really_removed() {
    let code = "int count; void plug_in(), in_a_branch(), plain(), beside();\n\
        void anchor() { plug_in(); }\nvoid branch() { if (count > 9) in_a_branch(); }\n\
        void needs_nothing() { plain(); }\nvoid linked_anyway() { beside(); }\n\
        template <class T> struct R { static int done; static void touch() { (void)done; } };\n\
        template <class T> int R<T>::done = ++count;\ntemplate <class T> void through() { R<T>::touch(); }\n\
        template <class T> int added = ++count;\ntemplate <class T> struct I { static inline int set = ++count; };\n\
        void instance() { through<int>(); }\nvoid take(int) {}\n\
        void variable() { take(added<int>); }\nvoid member() { take(I<int>::set); }\n\
        struct Counted { int v; Counted() {} Counted(const Counted &) { count++; } };\n\
        void copy(Counted a, int b) { auto f = [=] { take(a.v); take(b); }; f(); }\n";
    let test = "#include \"../a.cpp\"\nint main() { anchor(), branch(), needs_nothing(), linked_anyway(), copy({}, 1); return count != 7; }\n";
    let unit = |name: &str| format!("extern int count; static int set = ++count; void {name}() {{}}\n");
    let build = "t: a.cpp b.o lib.a\n\tc++ -std=c++17 -c tests/t.cpp && c++ -o t t.o b.o lib.a\n\
        lib.a: c.o d.o e.o\n\tar rc $@ $^\ntest: t\n\t./t\n";
    let project = Project::with(&[
        ("a.cpp", code),
        ("b.cpp", &unit("beside")),
        ("c.cpp", &unit("plug_in")),
        ("d.cpp", &unit("in_a_branch")),
        ("e.cpp", "void plain() {}\n"),
        ("tests/t.cpp", test),
        ("Makefile", build),
    ]);
    project.run(&["run", "--operators", "call-removal,condition", "--test-command", "./t"]).exits(1);
    project.assert_fast();
    let expected = [
        "anchor caught compiled",
        "branch caught compiled",
        "branch caught compiled",
        "needs_nothing missed warm",
        "linked_anyway missed warm",
        "through caught compiled",
        "instance caught compiled",
        "variable caught compiled",
        "member caught compiled",
        "copy caught compiled",
        "copy missed warm",
        "copy missed warm",
    ];
    assert_eq!(viable(&project, "function"), expected);
}

#[test]
fn a_mutant_that_cannot_be_linked_leaves_the_project_to_the_reference_engine() {
    let code = "struct A { A operator+(A) { return {}; } A operator-(A); };\nint main() { A() + A(); }\n";
    let project = Project::with(&[("a.cpp", code), ("Makefile", "a: a.cpp\ntest: a\n\t./a\n")]);
    project.run(&["run"]).exits(3).says("builds only without its mutants");
    assert_eq!(project.verdicts(), ["main unviable"]);
}

#[test]
fn a_build_that_fails_compiles_nothing_or_has_no_tests_is_named() {
    let project = sums(&[]);
    project.run(&["run"]).exits(3).says("give --build-command and --test-command");
    project.run(&["run", "--build-command", "true"]).exits(3).says("compiled no C or C++");
    project.write("Makefile", "all: sums.o\n");
    project.run(&["run"]).exits(3).says("no `check` or `test` target");
    project
        .run(&["run", "--test-command", "echo wrong; false"])
        .exits(3)
        .says("the tests fail")
        .says("wrong");
    project.run(&["run", "--test-command", "lost"]).exits(3).says("the test command fails");
    project.run(&["run", "--only-test", "adds"]).exits(2).says("only in a Gradle or Maven build");
    project.write("sums.c", "int f(void) { return lost; }\n");
    project.run(&["run"]).exits(3).says("the build fails").says("sums.c:1:22: error");
}
