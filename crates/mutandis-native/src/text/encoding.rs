//! The encoding of a source file, and the file's tokens as the compiler sees them.
//!
//! A compiler takes the bytes as they are, unless `-finput-charset` names an encoding. So the second byte
//! of a character in Shift-JIS may be a backslash to the compiler, though the file's text has none.

use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use mutandis_core::source::Skipped;
use mutandis_core::{SourceFile, encoding};
use regex::bytes::Regex;

use super::lexer::{self, Token};

pub const OPTION: &str = "-finput-charset=";
const BUILD_FILES: [&str; 7] =
    ["CMakeLists.txt", "meson.build", "Makefile.am", "configure.ac", "GNUmakefile", "makefile", "Makefile"];

static SETTING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"(?-u){OPTION}([\w-]+)")).expect("a valid pattern"));

/// The encoding decides only how text is shown and how a mutant's id is made, so a likely one will do.
pub fn read(root: &Path, path: &str) -> Result<SourceFile, Skipped> {
    let of_the_build = || {
        let folders = Path::new(path).ancestors().skip(1);
        let files = folders.flat_map(|folder| BUILD_FILES.map(|name| root.join(folder).join(name)));
        let flags = ["CFLAGS", "CXXFLAGS"].into_iter().flat_map(std::env::var).map(String::into_bytes);
        let named = |script: Vec<u8>| encoding::named(str::from_utf8(&SETTING.captures(&script)?[1]).ok()?);
        files.flat_map(std::fs::read).chain(flags).find_map(named)
    };
    SourceFile::read(root, path, |bytes| Ok(encoding::likeliest(bytes, of_the_build)))
}

/// A source file, with the bytes that the compiler makes its tokens of.
pub struct Input {
    pub source: SourceFile,
    /// The file in the encoding that the command names, if it names one.
    converted: Option<SourceFile>,
    bytes: Vec<u8>,
}

impl Input {
    pub fn new(source: SourceFile, named: Option<&'static Encoding>) -> Self {
        let on_disk = source.encode(&source.text).into_owned();
        let converted = named.map(|encoding| SourceFile::decode(&source.path, &on_disk, encoding));
        let bytes = converted.as_ref().map_or(on_disk, |converted| converted.text.clone().into_bytes());
        Self { source, converted, bytes }
    }

    /// Each token has its place in the source's text, and comes with its spelling.
    pub fn tokens(&self) -> impl Iterator<Item = (Token, &[u8])> {
        let in_text = |offset| {
            self.source.text_offset(self.converted.as_ref().map_or(offset, |file| file.disk_offset(offset)))
        };
        lexer::tokens(&self.bytes).map(move |token| {
            (Token { start: in_text(token.start), end: in_text(token.end), ..token }, token.of(&self.bytes))
        })
    }
}
