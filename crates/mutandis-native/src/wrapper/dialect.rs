//! The options that a preprocessed unit needs, which its compiler's own macros tell.

use super::command::CommandLine;
use crate::text::preprocessed::Preprocessed;

/// Options that change how code parses, and that libclang knows too.
const SHARED: &[&str] = &["-fms-extensions", "-fblocks", "-fno-operator-names", "-fshort-wchar"];

pub fn for_libclang(unit: &Preprocessed, line: &CommandLine) -> Vec<String> {
    let year = |name| Some(unit.predefined(name)?.get(..4)?.parse::<u32>().unwrap_or(0));
    let (language, standard) = match (year("__cplusplus"), year("__STDC_VERSION__")) {
        (Some(..2011), _) => ("c++", "++98".into()),
        (Some(year @ (2011 | 2014 | 2020)), _) => ("c++", format!("++{}", year - 2000)),
        (Some(2017), _) if unit.predefined("__cpp_char8_t").is_none() => ("c++", "++17".into()),
        (Some(2017), _) => ("c++", "++20".into()),
        (Some(_), _) => ("c++", "++2b".into()),
        (None, None | Some(..1999)) => ("c", "89".into()),
        (None, Some(..2020)) => ("c", "17".into()),
        (None, Some(_)) => ("c", "2x".into()),
    };
    let family = if unit.predefined("__STRICT_ANSI__").is_some() { "c" } else { "gnu" };
    let standard = format!("-std={family}{standard}");
    let mut options = vec![
        "-x",
        language,
        &standard,
        "-undef",
        "-Wno-everything",
        "-ferror-limit=0",
        "-fbracket-depth=4000",
    ];
    options.extend(SHARED.iter().filter(|option| line.has(option)));
    if !is_clang(unit) && language == "c" {
        options.extend([
            "-D_Float32=float",
            "-D_Float64=double",
            "-D_Float32x=double",
            "-D_Float64x=double",
            "-D_Float128=double",
        ]);
    }
    options.into_iter().map(str::to_owned).collect()
}

/// For the compiler. A switch hides constants from the check for narrowing, and adds brackets.
pub fn for_woven(unit: &Preprocessed) -> Vec<&'static str> {
    let language = if unit.predefined("__cplusplus").is_some() { "c++-cpp-output" } else { "cpp-output" };
    let own = if is_clang(unit) {
        ["-ferror-limit=0", "-fbracket-depth=8000"]
    } else {
        ["-fmax-errors=0", "-ftrack-macro-expansion=0"]
    };
    [&["-w", "-Wno-narrowing"], &own[..], &["-x", language]].concat()
}

/// Whether the code is for this machine, whose system calls the runtime makes.
pub fn is_for_this_machine(unit: &Preprocessed) -> bool {
    let processor = match std::env::consts::ARCH {
        "riscv64" => "__riscv".to_owned(),
        other => format!("__{other}__"),
    };
    ["__linux__", "__LP64__", &processor].iter().all(|name| unit.predefined(name).is_some())
}

fn is_clang(unit: &Preprocessed) -> bool {
    unit.predefined("__clang__").is_some()
}
