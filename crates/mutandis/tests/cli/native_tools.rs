//! `mut-gen`, `mut-list` and `mut-run`.

use crate::kit::{Project, Ran, text};

const ODD: &str = "odd.c:3:1\nodd.c:3:2\nodd.c:3:3\nodd.c:3:4\nodd.c:3:5\n";

fn stdout(ran: Ran) -> String {
    ran.exits(0).stdout
}

#[test]
fn a_woven_program_is_the_original_until_a_mutant_is_chosen() {
    let project = Project::copy_of("examples/c");
    let sources = project.files();
    project.shell("mut-gen make even && ./even 3").exits(0).prints("odd\n");
    assert!(sources.iter().all(|(path, bytes)| project.files()[path] == *bytes));
    project.shell("mut-list even").exits(0).prints("odd.c:3:2  arithmetic: % becomes * in is_odd()\n");
    project.shell("mut-run -s odd.c:3:2 sh -c './even 4; exit 7'").exits(7).prints("odd\n");
    let each = stdout(project.shell("for m in $(mut-list -s odd.o); do mut-run -s $m ./even 3; done"));
    assert_eq!(each, "even\nodd\neven\neven\neven\n");
    // No test reaches this one.
    project.shell("mut-run -s even.c:10:1 ./even 3").exits(0);
}

#[test]
fn the_table_survives_every_way_of_linking() {
    let project = Project::copy_of("examples/c");
    let build = "mut-gen cc -O2 -flto -fPIC -ffunction-sections -c odd.c && cc -c even.c \
        && ar rcs libodd.a odd.o && ar rcsT thin.a odd.o && cc -shared -s -o odd.so odd.o \
        && cc -static -s -Wl,--gc-sections -o static even.o libodd.a && cc -o shared even.o ./odd.so";
    project.shell(build).exits(0);
    for file in ["odd.o", "libodd.a", "thin.a", "odd.so", "static"] {
        assert_eq!(stdout(project.shell(&format!("mut-list -s {file}"))), ODD, "{file}");
    }
    assert_eq!(
        stdout(project.shell("for p in static shared; do mut-run -s odd.c:3:4 ./$p 3; done")),
        "even\neven\n"
    );
}

#[test]
fn cmake_may_be_configured_before_or_under_the_wrapper_and_ccache_hides_nothing() {
    let project = Project::copy_of("examples/c");
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(e C)\nadd_executable(even even.c odd.c)\n",
    );
    project.write("odd.c", format!("{}#include \"late.h\"\n", project.read("odd.c")));
    project.write("late.h", "");
    let before = "export CCACHE_DIR=\"$PWD/ccache\"; cmake -B a -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache \
        && ninja -C a && ninja -C a clean && cd a && mut-gen ninja && mut-list -s even && ninja -t deps";
    project.shell(before).exits(0).prints(ODD).prints("late.h");
    let under =
        "mut-gen cmake -B b && make -C b && make -C b clean && mut-gen make -C b && mut-list -s b/even";
    project.shell(under).exits(0).prints(ODD);
}

#[test]
fn each_mistake_with_the_tools_is_named() {
    let mut project = Project::copy_of("examples/c");
    project
        .shell("make even && mut-gen make even")
        .exits(3)
        .says("compiled no C or C++")
        .says("clean it first");
    project.shell("mut-list even").exits(3).says("even holds no mutants");
    project.shell("mut-list even.c").exits(2).says("not an ELF file");
    project
        .shell("mut-run -s odd.c:3:1 ./even 3")
        .exits(2)
        .says("no program that the command ran has the mutant `odd.c:3:1`");
    project.shell("mut-run -s odd.c:3 ./even 3").exits(2).says("is not a selector");
    project.shell("mut-run -s odd.c:3:1 even").exits(2).says("needs ./");
    project
        .shell("mut-gen cc -m32 -c odd.c && test -f odd.o")
        .exits(0)
        .says("odd.c is compiled without mutants");
    project.environment.push(("LIBCLANG_PATH", "/nowhere".into()));
    project.shell("mut-gen make").exits(2).says("apt install libclang-dev");
    project.run(&["run"]).exits(2).says("apt install libclang-dev");
}

#[test]
fn the_users_own_errors_and_probes_are_as_without_the_wrapper() {
    let project = Project::with(&[
        ("broken.c", "int f(int a) { return a + b; }\n"),
        ("warns.c", "int f(int a) { int unused; return a + 1; }\n"),
        ("lost.c", "#include \"lost.h\"\n"),
        ("conftest.c", "int f(int a) { return a + 1; }\n"),
    ]);
    for command in ["cc -c broken.c", "clang -c broken.c", "cc -Wall -Werror -c warns.c", "cc -c lost.c"] {
        let (plain, wrapped) =
            (project.shell(command).exits(1), project.shell(&format!("mut-gen {command}")).exits(1));
        assert_eq!(plain.stderr, wrapped.stderr);
    }
    project
        .shell("cc -c conftest.c -o plain.o && mut-gen cc -c conftest.c && cmp plain.o conftest.o")
        .exits(0);
}

#[test]
fn unusual_programs_work_as_they_do_plain() {
    let project = Project::with(&[
        ("noexcept.cpp", "struct A { int a = 3; };\nint main() { return !noexcept(A()); }\n"),
        (
            "ifunc.c",
            "static int zero(void) { return 0; }\nstatic void *choose(void) { return zero; }\n\
            int chosen(void) __attribute__((ifunc(\"choose\")));\nint main(void) { return chosen(); }\n",
        ),
        ("a.h", "static int zero(void) { return 0; }\n"),
        ("a.c", "int main(void) { return zero(); }\n"),
        ("bare.c", "int _start(int a) { return a + 1; }\n"),
    ]);
    let builds = ["g++ noexcept.cpp", "cc -static ifunc.c", "clang -include-pch a.pch a.c"];
    project.shell("clang -xc-header a.h -o a.pch").exits(0);
    for build in builds {
        project.shell(&format!("mut-gen {build} && mut-list a.out && ./a.out")).exits(0);
    }
    project.shell("mut-gen cc ifunc.c && mut-run -s ifunc.c:1:1 ./a.out").exits(1);
    project.shell("mut-gen cc -nostdlib bare.c").exits(0).says("without the C library");
}

/// Builds each edit, and compares what it prints with what its woven mutant does.
fn assert_woven_as_edited(file: &str, compiler: &str, unwoven: &[&str]) {
    let project = Project::copy_of("testdata/native/every-shape");
    let (source, build) = (project.read(file), format!("{compiler} -o shapes {file}"));
    let outcome = |command: &str| {
        let ran = project.shell(command);
        (ran.status, ran.stdout)
    };
    let original = stdout(project.shell(&format!("{build} && ./shapes")));
    let weave = format!("mut-gen --operators stronger {build} && mv shapes woven && ./woven");
    assert_eq!(stdout(project.shell(&weave)), original);
    let selectors = stdout(project.shell("mut-list -s woven"));
    let mutants = project.listed(&["--operators", "stronger", "--build-command", &build]);
    let mut left_out = Vec::new();
    for line in mutants.chunk_by(|first, second| first["line"] == second["line"]) {
        for (index, mutant) in line.iter().enumerate().filter(|(_, mutant)| mutant["ignored_by"].is_null()) {
            let selector = format!("{file}:{}:{}", mutant["line"], index + 1);
            if !selectors.lines().any(|own| own == selector) {
                left_out.push(format!("{}: {}", mutant["line"], text(mutant, "description")));
                continue;
            }
            let [start, end] = ["start", "end"].map(|key| mutant[key].as_u64().unwrap() as usize);
            project.write(file, [&source[..start], text(mutant, "replacement"), &source[end..]].concat());
            let edited = outcome(&format!("{build} -w || exit 99; ./shapes; exit $?"));
            assert_eq!(outcome(&format!("mut-run -s {selector} ./woven")), edited, "{mutant}");
        }
    }
    assert!(selectors.lines().count() > 50, "{selectors}");
    assert_eq!(left_out, unwoven);
}

#[test]
fn each_woven_c_mutant_does_what_its_edit_does() {
    assert_woven_as_edited("shapes.c", "gcc -std=c89 -pedantic-errors", &[]);
}

#[test]
fn each_woven_cpp_mutant_does_what_its_edit_does() {
    // Money has no such operators, or one that gives another type.
    let unwoven =
        ["23: + becomes *", "35: + becomes *", "36: * becomes /", "36: * becomes +", "37: == becomes !="];
    assert_woven_as_edited("shapes.cpp", "clang++ -std=c++17", &unwoven);
}
