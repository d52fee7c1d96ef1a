//! `explain`, `verify` and `tests`, on C and C++.

use serde_json::json;

use crate::kit::{Project, text};

#[test]
fn c_misses_get_tests_that_its_own_main_calls() {
    let code = "#include <string.h>\nlong add(long left, long right) { return left + right; }\n\
                const char *after(const char *text, char mark) { const char *at = strchr(text, mark); return at ? at + 1 : text; }\n";
    let tests = "#include <assert.h>\nlong add(long, long);\n\nint main(void)\n{\n    assert(add(2, 2) == 4);\n    return 0;\n}\n";
    let rules = "CFLAGS = -std=c89 -Wall -Werror\nall: sums.o\ntest: test.c sums.o\n\t$(CC) $(CFLAGS) -o t $^\n\t./t\n.PHONY: test\n";
    let project = Project::with(&[
        ("sums.c", &format!("\u{feff}{}", code.replace('\n', "\r\n"))),
        ("test.c", tests),
        ("Makefile", rules),
    ]);
    let ids = project.ids_of(&["add + becomes *", "after 1 becomes"], &[]);
    project.run(&["verify", &ids[0]]).exits(1);
    let all = project.apply(&ids);
    assert_eq!(
        (&all[0]["inputs"], &all[0]["diagnosis"]),
        (&json!(["left = 2; right = 2"]), &json!("same-value"))
    );
    assert!(
        all[1]["diagnosis"] == "unreached"
            && text(&all[1]["suggestion"], "code").contains("assert(strcmp(after(\"")
    );
    ids.iter().for_each(|id| drop(project.run(&["verify", id]).exits(0)));
    project.shell("make test").exits(0);
}

#[test]
fn an_input_is_named_where_no_test_file_can_take_it() {
    let project = Project::copy_of("examples/c");
    project.write(
        "makefile",
        project.read("makefile").replace("./even 4", "./even 0").replace("./even 3", "./even 1"),
    );
    let id = project.id_of("is_odd 2 becomes 3", &[]);
    project
        .run(&["explain", &id])
        .exits(0)
        .prints("inputs seen: number = 1")
        .prints("needed: A test that calls is_odd(");
}

#[test]
fn a_googletest_case_is_named_added_and_found_idle() {
    let code =
        "#include \"words.hpp\"\nbool words::is_long(const std::string &word) { return word.size() > 3; }\n";
    let tests = "#include <gtest/gtest.h>\n#include \"words.hpp\"\nTEST(Words, Idle) { words::is_long(\"a\"); }\nTEST(Words, Far) {}\n\
                 TEST(Words, Long) { EXPECT_TRUE(words::is_long(\"longer\")); }\n";
    let project = Project::with(&[
        ("words.hpp", "#include <string>\nnamespace words { bool is_long(const std::string &word); }\n"),
        ("words.cpp", code),
        ("words_test.cpp", tests),
        ("Makefile", "t: words.o words_test.o\n\t$(CXX) -o $@ $^ -lgtest_main -lgtest\n"),
        ("mutandis.toml", "test-command = './t'\n"),
    ]);
    let listed = project.run(&["tests", "--format", "json"]).exits(0).json();
    assert_eq!(
        (&listed["reaching"], &listed["tests"][0]["name"], &listed["tests"][1]),
        (&json!(2), &json!("Words.Idle"), &json!(null))
    );
    let explained = project.apply(&[project.id_of("is_long > becomes >=", &[])]).remove(0);
    assert_eq!(
        (&explained["tests"], &explained["inputs"][0]),
        (&json!(["Words.Idle", "Words.Long"]), &json!("word = \"a\""))
    );
    assert!(project.read("words_test.cpp").contains("EXPECT_EQ(words::is_long(\""));
}
