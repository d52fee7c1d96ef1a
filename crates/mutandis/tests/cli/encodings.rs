//! Sources that are not in UTF-8.

use encoding_rs::{Encoding, SHIFT_JIS, WINDOWS_1252};
use serde_json::Value;

use crate::kit::{Project, maven_turn, text};

/// Saves `code` in `encoding`, and checks that it has the mutants of its twin in UTF-8, at its own offsets.
#[track_caller]
fn assert_like_its_twin(
    project: &Project,
    path: &str,
    code: &str,
    encoding: &'static Encoding,
) -> Vec<Value> {
    let names = |mutants: &[Value]| {
        Vec::from_iter(mutants.iter().map(|mutant| format!("{} {}", mutant["id"], mutant["description"])))
    };
    let twin = Project::with(&[(path, code), ("Makefile", "all:\n\tcc -c *.c\n")]).listed(&[]);
    let bytes = encoding.encode(code).0;
    project.write(path, &bytes);
    let mutants = project.listed(&[path]);
    assert_eq!(names(&mutants), names(&twin));
    for mutant in &mutants {
        let [start, end] = ["start", "end"].map(|key| mutant[key].as_u64().unwrap() as usize);
        assert_eq!(&bytes[start..end], &*encoding.encode(text(mutant, "original")).0);
    }
    mutants
}

/// Checks that the patch of `mutant` changes its own bytes and no others.
#[track_caller]
fn assert_its_patch_applies(project: &Project, mutant: &Value) {
    let (path, id) = (text(mutant, "file"), text(mutant, "id"));
    let (before, edit) = (&project.files()[path], ["start", "end"].map(|key| mutant[key].as_u64().unwrap()));
    project.shell(&format!("mutandis show {id} | git apply")).exits(0);
    let parts =
        [&before[..edit[0] as usize], text(mutant, "replacement").as_bytes(), &before[edit[1] as usize..]];
    assert_eq!(project.files()[path], parts.concat());
}

#[test]
fn c_in_shift_jis_is_read_as_the_option_of_its_compiler_says() {
    // The second byte of 表 and of ソ is a backslash.
    let code = "#include <string.h>\n// 一覧表\nint size(int a) { return strlen(\"ソート表\") + a; }\n";
    let project = Project::with(&[
        ("Makefile", "CFLAGS = -finput-charset=CP932\nt: size.o test.o\n\tgcc -o t $^\ntest: t\n\t./t\n"),
        ("test.c", "int size(int);\nint main(void) { return size(1) != 13; }\n"),
    ]);
    let mutants = assert_like_its_twin(&project, "size.c", code, SHIFT_JIS);
    project.run(&["run"]).exits(0);
    project.assert_fast();
    assert_eq!(project.verdicts(), ["size caught"; 3]);
    assert_its_patch_applies(&project, mutants.last().unwrap());
}

#[test]
fn c_with_no_such_option_is_read_byte_by_byte() {
    let project = Project::with(&[
        ("Makefile", "t: latin.c japanese.c test.c\n\tclang -o t $^\ntest: t\n\t./t\n"),
        ("test.c", "int size(int), wide(int);\nint main(void) { return size(1) != 5 || wide(1) != 4; }\n"),
    ]);
    let hidden = "// この関数は幅を返す表\nint hidden(int a) { return a * a; }\n";
    let code = format!("{hidden}int wide(int a) {{ return sizeof \"表\\\" + a; }}\n");
    project.write("japanese.c", SHIFT_JIS.encode(&code).0);
    let code =
        "#include <string.h>\n/* Größe */\nint size(int a) { return strlen(\"Maße\") /* für */ + a; }\n";
    assert_like_its_twin(&project, "latin.c", code, WINDOWS_1252);
    project.run(&["run", "--operators", "arithmetic,literal"]).exits(0);
    project.assert_fast();
    assert_eq!(project.verdicts(), ["wide caught", "size caught", "size caught"]);
    project.run(&["audit"]).exits(0);
}

#[test]
fn java_is_woven_and_compiled_alone_in_the_encoding_of_its_build() {
    let _turn = maven_turn();
    let project = Project::copy_of("examples/java");
    project.edit("pom.xml", "UTF-8", "MS932");
    let path = "src/main/java/shop/Menu.java";
    let code = "package shop;\n// 表\nclass Menu {\n  static final int 幅 = 2;\n  \
                static String item(int n) { return \"表\" + (n + 幅); }\n}\n";
    let test = "package shop;\nclass MenuTest {\n  @org.junit.jupiter.api.Test void item() {\n    \
                org.junit.jupiter.api.Assertions.assertEquals(\"\\u88683\", Menu.item(1));\n  }\n}\n";
    project.write("src/test/java/shop/MenuTest.java", test);
    let mutants = assert_like_its_twin(&project, path, code, SHIFT_JIS);
    project.run(&["run", path]).exits(0);
    project.assert_fast();
    assert!(project.verdicts().iter().all(|verdict| verdict.ends_with(" caught")));
    assert_eq!(project.report()["mutants"][0]["tier"], "compiled");
    assert_its_patch_applies(&project, mutants.last().unwrap());
}

#[test]
fn kotlin_with_a_stray_byte_in_a_comment_or_old_line_endings_has_patches_that_apply() {
    let project = Project::with(&[]);
    let code = "// Größe\nfun size(a: Int) = a /* für */ + a\n";
    assert_like_its_twin(&project, "src/Latin.kt", code, WINDOWS_1252);
    project.write("src/Mixed.kt", b"val name = \"\xc3\xa9\" // \xe9\nfun size(a: Int) = a * a\n");
    project.write("src/Old.kt", "/* one */\rfun size(a: Int) = a - a\r");
    let mutants = project.listed(&["--operators", "arithmetic"]);
    assert_eq!(mutants.len(), 3);
    mutants.iter().for_each(|mutant| assert_its_patch_applies(&project, mutant));
}

#[test]
fn a_change_from_one_latin_1_letter_to_another_is_a_change() {
    let project = Project::with(&[]);
    project.write("src/A.kt", b"fun greet() = \"gr\xfc\xdf\"\n");
    project.shell("git init -qb main && git add . && git -c user.name=a -c user.email=a@example.org commit -qm first").exits(0);
    project.write("src/A.kt", b"fun greet() = \"gr\xf6\xdf\"\n");
    assert_eq!(project.distinct("function", &["--since", "main"]), ["greet"]);
}
