//! A compiler's command line, in the syntax that gcc and clang share.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::layout;

/// Options whose value is the next argument.
const WITH_VALUE: &str = "-o -x -I -D -U -L -l -B -T -u -e -z -A -MF -MT -MQ -MJ -include -imacros -isystem -iquote \
    -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -include-pch -Xlinker -Xassembler \
    -Xpreprocessor -Xclang -mllvm -target -arch -aux-info -dumpbase -dumpdir -specs -wrapper --param --sysroot \
    --serialize-diagnostics --config";
/// Options under which no code is made.
const INERT: &str = "-E -M -MM -fsyntax-only -### --analyze --precompile";
const FOR_THE_PREPROCESSOR: &str = "-M -Wp, -D -U -include -imacros -Xpreprocessor -finput-charset";
const PROBE_FOLDERS: &str = "CMakeTmp CMakeScratch CompilerIdC CompilerIdCXX meson-private";
const DEEPEST_FILES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Source,
    /// Chooses a step, its output, or a language, or else is only for the linker.
    Driver,
    Preprocessor,
    /// Would get in the way of every step of ours.
    Unwanted,
    Common,
}

struct Part {
    role: Role,
    words: Vec<OsString>,
    /// The `-x` that is in force.
    language: OsString,
}

pub struct CommandLine(Vec<Part>);

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|own| own == word)
}

/// Each `@file` gives way to the arguments in it.
fn expanded(arguments: &[OsString], depth: usize) -> Vec<OsString> {
    let read = |argument: &OsString| {
        let name = argument.as_bytes().strip_prefix(b"@").filter(|_| depth > 0)?;
        let words = shlex::bytes::split(&std::fs::read(OsStr::from_bytes(name)).ok()?)?;
        Some(expanded(&words.into_iter().map(OsString::from_vec).collect::<Vec<_>>(), depth - 1))
    };
    arguments.iter().flat_map(|argument| read(argument).unwrap_or(vec![argument.clone()])).collect()
}

impl CommandLine {
    /// A command that only links keeps its `@files`, which may hold more than fits in a command.
    pub fn parse(arguments: &[OsString]) -> Self {
        let whole = Self::of(&expanded(arguments, DEEPEST_FILES));
        if whole.sources().is_empty() { Self::of(arguments) } else { whole }
    }

    fn of(arguments: &[OsString]) -> Self {
        // Given alone, a precompiled header makes clang's preprocessor read the header itself.
        let names_a_header = arguments.iter().any(|argument| argument == "-include");
        let (mut parts, mut language, mut rest) = (Vec::new(), OsString::from("none"), arguments);
        while let Some(first) = rest.first() {
            let option = first.to_string_lossy();
            let passed =
                rest.get(1).filter(|_| option == "-Xclang").and_then(|next| next.to_str()).unwrap_or("");
            let length = if passed.starts_with("-include") {
                4
            } else {
                1 + usize::from(is_among(WITH_VALUE, &option))
            };
            let words;
            (words, rest) = rest.split_at(length.min(rest.len()));
            let starts = |starts: &str| starts.split(' ').any(|start| option.starts_with(start));
            if let Some(joined) = option.strip_prefix("-x") {
                language = words.get(1).cloned().unwrap_or(joined.into());
            }
            let role = match () {
                () if passed == "-include-pch" || option == "-include-pch" && names_a_header => {
                    Role::Unwanted
                }
                () if is_among("-C -CC -P -fdirectives-only -Wfatal-errors -fpch-preprocess", &option) => {
                    Role::Unwanted
                }
                () if starts("-save-temps -fdiagnostics-format -fmax-errors -ferror-limit") => Role::Unwanted,
                () if is_among("-c -S -", &option) || starts("-o -x -l -L -Wl, -Xlinker") => Role::Driver,
                () if passed == "-include" || starts(FOR_THE_PREPROCESSOR) => Role::Preprocessor,
                () if starts("- @") => Role::Common,
                () if language == "c" || language == "c++" => Role::Source,
                () if language == "none" && layout::is_unit(first.as_ref()) => Role::Source,
                () => Role::Driver,
            };
            parts.push(Part { role, words: words.to_vec(), language: language.clone() });
        }
        Self(parts)
    }

    pub fn has(&self, start: &str) -> bool {
        self.0.iter().any(|part| part.words[0].as_encoded_bytes().starts_with(start.as_bytes()))
    }

    fn has_any(&self, options: &str) -> bool {
        self.0.iter().any(|part| is_among(options, &part.words[0].to_string_lossy()))
    }

    /// The files that it compiles, each with its number.
    pub fn sources(&self) -> Vec<(usize, &Path)> {
        let sources = self.0.iter().enumerate().filter(|(_, part)| part.role == Role::Source);
        sources
            .filter(|_| !self.has_any(INERT))
            .map(|(index, part)| (index, Path::new(&part.words[0])))
            .collect()
    }

    /// The files that it takes and does not preprocess, such as objects.
    pub fn other_inputs(&self) -> impl Iterator<Item = &Path> {
        let words = self.0.iter().filter(|part| part.role == Role::Driver).map(|part| &part.words[0]);
        words.filter(|&word| word == "-" || !word.as_encoded_bytes().starts_with(b"-")).map(Path::new)
    }

    /// Whether it compiles a file that is none of its sources, such as a header or assembly.
    pub fn compiles_other_code(&self) -> bool {
        let is_linked = |input: &Path| {
            let name = input.file_name().unwrap_or_default().to_string_lossy();
            name.split('.').skip(1).any(|end| is_among("o obj a so", end))
        };
        self.has_any("--precompile") || !self.has_any(INERT) && !self.other_inputs().all(is_linked)
    }

    /// The values of the options that start with `option`.
    pub fn values<'s>(&'s self, option: &'s str) -> impl Iterator<Item = PathBuf> + 's {
        self.0.iter().filter_map(move |part| {
            let joined = part.words[0].to_str()?.strip_prefix(option)?;
            Some(part.words.get(1).map_or(joined.into(), PathBuf::from))
        })
    }

    /// Whether it only preprocesses, and not just to find dependencies.
    pub fn copies_its_sources(&self) -> bool {
        self.has_any("-E") && !self.has_any("-M -MM") && !self.has("-fdeps-")
    }

    /// Whether a build system is only finding out what the compiler can do.
    pub fn is_probe(&self, folder: &Path) -> bool {
        let is_scratch =
            |path: &Path| path.iter().any(|name| is_among(PROBE_FOLDERS, &name.to_string_lossy()));
        let is_probed =
            |source: &Path| source.file_stem().is_some_and(|stem| stem == "conftest") || is_scratch(source);
        self.has_any("- /dev/null") && self.sources().iter().all(|(_, source)| source.starts_with("/dev"))
            || is_scratch(folder)
            || self.sources().iter().any(|(_, source)| is_probed(source))
    }

    pub fn links(&self) -> bool {
        !self.has_any("-c -S")
    }

    /// `-c` or `-S`.
    pub fn step(&self) -> &'static str {
        if self.has_any("-S") { "-S" } else { "-c" }
    }

    /// Where the command leaves what it makes of `source`.
    pub fn output(&self, source: &Path) -> PathBuf {
        let given = self.values("-o").last();
        let extension = if self.step() == "-S" { "s" } else { "o" };
        given.unwrap_or_else(|| Path::new(source.file_name().unwrap_or_default()).with_extension(extension))
    }

    fn with_roles(&self, roles: &[Role]) -> Vec<OsString> {
        self.0.iter().filter(|part| roles.contains(&part.role)).flat_map(|part| part.words.clone()).collect()
    }

    /// Reads one source as the command would, and writes its dependencies. The step is to be added.
    pub fn reading(&self, source: usize) -> Vec<OsString> {
        let Part { words, language, .. } = &self.0[source];
        let mut arguments = self.with_roles(&[Role::Common, Role::Preprocessor]);
        let output = self.output(words[0].as_ref());
        if self.has_any("-MD -MMD") && !self.has("-MF") {
            arguments.extend(["-MF".into(), output.with_extension("d").into()]);
        }
        if self.has_any("-MD -MMD") && !self.has("-MT") && !self.has("-MQ") {
            arguments.extend(["-MQ".into(), output.into()]);
        }
        arguments.extend(["-x".into(), language.clone(), words[0].clone()]);
        arguments
    }

    /// The options that still apply to a source that is preprocessed.
    pub fn compiling(&self) -> Vec<OsString> {
        let mut arguments = self.with_roles(&[Role::Common]);
        arguments.retain(|argument| argument != "-pedantic-errors");
        arguments
    }

    /// What is left to do once the numbered sources are `compiled`, if anything is.
    pub fn rest(&self, compiled: &[(usize, PathBuf)]) -> Option<Vec<OsString>> {
        let words = |(index, part): (usize, &Part)| match compiled.iter().find(|(own, _)| *own == index) {
            None => part.words.clone(),
            Some(_) if !self.links() => Vec::new(),
            Some((_, object)) if part.language == "none" => vec![object.into()],
            Some((_, object)) => vec!["-xnone".into(), object.into(), "-x".into(), part.language.clone()],
        };
        let is_done =
            !self.links() && compiled.len() == self.sources().len() && self.other_inputs().next().is_none();
        (!is_done).then(|| self.0.iter().enumerate().flat_map(words).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> CommandLine {
        CommandLine::parse(&line.split(' ').map(Into::into).collect::<Vec<_>>())
    }

    #[test]
    fn the_preprocessor_names_dependencies_as_the_whole_command_would() {
        let line = parse("-O2 -include a.c -MMD -c src/b.c -o out/b.o");
        assert_eq!(line.sources(), [(4, Path::new("src/b.c"))]);
        assert_eq!(
            line.reading(4).join(" ".as_ref()),
            "-O2 -include a.c -MMD -MF out/b.d -MQ out/b.o -x none src/b.c"
        );
        assert_eq!((line.compiling(), line.rest(&[(4, "out/b.o".into())])), (vec!["-O2".into()], None));
    }

    #[test]
    fn a_command_that_also_links_gets_objects_in_place_of_its_sources() {
        let rest = parse("a.c -x c b -lm -oapp").rest(&[(0, "1.o".into()), (2, "2.o".into())]).unwrap();
        assert_eq!(rest.join(" ".as_ref()), "1.o -x c -xnone 2.o -x c -lm -oapp");
    }
}
