//! `list` and `show`.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::kit::{PRICE, PRICE_TEXT, Project, text};

fn ids(project: &Project) -> Vec<String> {
    project.listed(&[]).iter().map(|mutant| text(mutant, "id").to_owned()).collect()
}

#[test]
fn a_listing_has_the_shape_of_a_report_without_verdicts() {
    let mutant = Project::price().listed(&[]).remove(0);
    let fields = ["file", "function", "operator", "original", "replacement"].map(|key| text(&mutant, key));
    assert_eq!(fields, [PRICE, "Price.total", "arithmetic", "+", "-"]);
    assert_eq!([&mutant["line"], &mutant["start"], &mutant["end"]], [2, 48, 49]);
    assert!(mutant.get("verdict").is_none());
}

#[test]
fn ids_survive_edits_above_them_and_do_not_depend_on_the_operator_set() {
    let project = Project::price();
    let before = ids(&project);
    project.write(PRICE, format!("// A note.\nfun other(a: Int, b: Int) = a + b\n{PRICE_TEXT}"));
    assert_eq!(ids(&project)[1..], before);
    let all = project.listed(&["--operators", "all"]);
    assert!(before.iter().all(|id| all.iter().any(|mutant| mutant["id"] == **id)));
}

#[test]
fn each_set_holds_the_one_before_it() {
    let counts =
        ["default", "stronger", "all"].map(|set| Project::price().listed(&["--operators", set]).len());
    assert_eq!(counts, [2, 4, 8]);
}

#[test]
fn files_as_editors_save_them_give_the_same_mutants_and_patches_that_apply() {
    let clean = ids(&Project::price());
    let variants = [
        PRICE_TEXT.replace('\n', "\r\n"),
        format!("\u{feff}{PRICE_TEXT}"),
        PRICE_TEXT.replace("    ", "\t"),
        format!("// größe 🍵\n{}", PRICE_TEXT.trim_end()),
    ];
    for variant in variants {
        let project = Project::with(&[(PRICE, &variant)]);
        assert_eq!(ids(&project), clean, "{variant:?}");
        apply(&project, &clean[0][..8]);
        assert_eq!(project.read(PRICE), variant.replace('+', "-"));
    }
}

#[test]
fn a_patch_applies_to_a_path_with_spaces() {
    let project = Project::with(&[("src/my prices/Größe.kt", PRICE_TEXT)]);
    apply(&project, &ids(&project)[0]);
    assert_eq!(project.read("src/my prices/Größe.kt"), PRICE_TEXT.replace('+', "-"));
}

fn apply(project: &Project, id: &str) {
    let patch = project.run(&["show", id]).exits(0).stdout;
    let mut git =
        Command::new("git").arg("apply").current_dir(&project.root).stdin(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(patch.as_bytes()).unwrap();
    assert!(git.wait().unwrap().success(), "{patch}");
}

#[test]
fn an_unknown_or_ambiguous_id_is_refused() {
    Project::price().run(&["show", "mzz"]).exits(2).says("no mutant has the id `mzz`");
    Project::price().run(&["show", "m"]).exits(2).says("give more of the id");
}

#[test]
fn tests_generated_code_and_build_scripts_are_never_mutated() {
    let others = [
        "src/test/kotlin/T.kt",
        "build/generated/G.kt",
        "buildSrc/src/main/kotlin/B.kt",
        "build.gradle.kts",
        "ignored/I.kt",
    ];
    let project = Project::with(&others.map(|path| (path, PRICE_TEXT)));
    project.write(".gitignore", "ignored/\n");
    project.write(PRICE, PRICE_TEXT);
    assert!(project.listed(&[]).iter().map(|mutant| text(mutant, "file")).eq([PRICE, PRICE]));
}

#[test]
fn paths_and_globs_narrow_a_project_from_anywhere_inside_it() {
    let project = Project::with(&[
        ("pom.xml", ""),
        ("src/main/kotlin/a/A.kt", PRICE_TEXT),
        ("src/main/kotlin/b/B.kt", PRICE_TEXT),
    ]);
    for arguments in
        [&["src/main/kotlin/b"][..], &["src/main/kotlin/b/B.kt"], &["--only", "B*.kt"], &["--exclude", "a"]]
    {
        assert!(
            project
                .listed(arguments)
                .iter()
                .map(|mutant| text(mutant, "file"))
                .eq(["src/main/kotlin/b/B.kt"; 2]),
            "{arguments:?}"
        );
    }
}

#[test]
fn comments_and_the_logging_rule_ignore_mutants() {
    let code = "fun f(a: Int, b: Int) {\n    x = a + b // nomut\n    y = \"// nomut\".length + b\n    if (log.isDebugEnabled) log.debug(a + b)\n}\n";
    let project = Project::with(&[(PRICE, code)]);
    let reasons = |arguments: &[&str]| {
        project
            .listed(arguments)
            .iter()
            .map(|mutant| mutant["ignored_by"].as_str().unwrap_or("").to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        reasons(&["--operators", "arithmetic,condition"]),
        ["comment", "", "logging", "logging", "logging"]
    );
    assert_eq!(reasons(&["--operators", "arithmetic", "--skip", "none"]), ["comment", "", ""]);
}

#[test]
fn a_condition_with_an_effect_is_not_logging() {
    let project = Project::with(&[(PRICE, "fun f() {\n    if (file.delete()) log.warn(gone)\n}\n")]);
    assert!(
        project
            .listed(&["--operators", "condition"])
            .iter()
            .map(|mutant| mutant.get("ignored_by"))
            .eq([None, None])
    );
}

#[test]
fn nested_bodies_on_one_line_are_parsed() {
    let code = format!(
        "class A {{ class B {{ val x = y }} }}\nenum class E {{ A {{ fun f() = y }}; }}\n{PRICE_TEXT}"
    );
    assert_eq!(Project::with(&[(PRICE, &code)]).run(&["list"]).says("2 mutants").stderr.lines().count(), 1);
}

#[test]
fn what_cannot_be_read_is_named_and_the_rest_is_listed() {
    let project = Project::price();
    project.write("src/Broken.kt", "fun good(a: Int) = a + a\n\nfun bad(a: Int) = (a + a +* )\n");
    project.write("src/Latin.kt", b"val caf\xe9 = 1\n");
    project.write("src/Huge.kt", " ".repeat(5 * 1024 * 1024 + 1));
    project.write("src/Deep.kt", format!("val x = {}1{}\n", "(".repeat(1001), ")".repeat(1001)));
    project
        .run(&["list"])
        .exits(0)
        .says("src/Broken.kt:3 is not mutated")
        .says("src/Latin.kt is not mutated: it is not valid UTF-8")
        .says("src/Huge.kt is not mutated: it is larger than 5 MiB")
        .says("src/Deep.kt is not mutated: it nests more than 1000 levels deep")
        .says("3 mutants")
        .prints("src/Broken.kt:1 + becomes - in good()");
}
