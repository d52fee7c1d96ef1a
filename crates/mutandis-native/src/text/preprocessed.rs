//! The output of `cc -E -dD`: its tokens, the line that each came from, and the macros at each.

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use mutandis_core::source::DEEPEST_NESTING;

use super::lexer::{self, Kind, Token};

pub struct Preprocessed {
    /// With blanks in place of the macro definitions, which clang would apply a second time.
    pub text: Vec<u8>,
    pub tokens: Vec<Token>,
    /// One for each token.
    pub places: Vec<Place>,
    pub files: Vec<File>,
    /// The tokens that come right after a directive or a change of file.
    pub breaks: Vec<usize>,
    /// The tokens that come right after a pragma.
    pub after_pragmas: Vec<usize>,
    macros: HashMap<Vec<u8>, Vec<Definition>>,
}

/// The token from which a name has a new meaning, or none.
type Definition = (usize, Option<Vec<u8>>);

#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub file: usize,
    pub line: usize,
    is_system: bool,
}

pub struct File {
    /// Absolute, or relative to the compiler's folder.
    pub path: PathBuf,
    pub is_system: bool,
    quoted: Vec<u8>,
}

impl Preprocessed {
    pub fn read(output: &[u8]) -> Self {
        let mut unit = Self {
            text: output.to_vec(),
            tokens: Vec::new(),
            places: Vec::new(),
            files: Vec::new(),
            breaks: Vec::new(),
            after_pragmas: Vec::new(),
            macros: HashMap::new(),
        };
        let mut indices = HashMap::new();
        let (mut place, mut counted) = (Place::default(), 0);
        let mut tokens = lexer::tokens(output).filter(|token| token.kind != Kind::Comment).peekable();
        while let Some(token) = tokens.next() {
            if !token.starts_line || token.of(output) != b"#" {
                place.line += memchr::memchr_iter(b'\n', &output[counted..token.start]).count();
                counted = token.start;
                unit.tokens.push(token);
                unit.places.push(place);
                continue;
            }
            let rest: Vec<Token> = std::iter::from_fn(|| tokens.next_if(|next| !next.starts_line)).collect();
            let (position, end) = (unit.tokens.len(), rest.last().map_or(token.end, |last| last.end));
            match &rest[..] {
                [line, name, flags @ ..] if line.kind == Kind::Number => {
                    let has = |flag: &[u8]| flags.iter().any(|own| own.of(output) == flag);
                    let file = *indices.entry(name.of(output)).or_insert_with(|| {
                        let quoted = name.of(output).to_vec();
                        unit.files.push(File { path: unquoted(&quoted), is_system: has(b"3"), quoted });
                        unit.files.len() - 1
                    });
                    unit.breaks.extend((has(b"1") || has(b"2")).then_some(position));
                    let line = String::from_utf8_lossy(line.of(output)).parse().unwrap_or(0);
                    (place, counted) =
                        (Place { file, line, is_system: has(b"3") }, output.len().min(end + 1));
                }
                [word, name, ..] if matches!(word.of(output), b"define" | b"undef") => {
                    let definition = (word.of(output) == b"define").then(|| output[name.end..end].to_vec());
                    unit.macros.entry(name.of(output).to_vec()).or_default().push((position, definition));
                    unit.text[token.start..end].fill(b' ');
                    unit.breaks.push(position);
                }
                _ => unit.after_pragmas.push(position),
            }
        }
        unit
    }

    /// What follows the name in the macro's definition, as it stands at the token `position`.
    pub fn definition(&self, name: &[u8], position: usize) -> Option<&[u8]> {
        self.macros.get(name)?.iter().rfind(|(from, _)| *from <= position)?.1.as_deref()
    }

    /// The value of one of the compiler's own macros, such as `__cplusplus`.
    pub fn predefined(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.definition(name.as_bytes(), 0)?).ok().map(str::trim)
    }

    /// Empty beyond the last token. A token that is not UTF-8 is cut at its first other byte.
    pub fn spelling(&self, token: usize) -> &str {
        let first = self.tokens.get(token).and_then(|token| token.of(&self.text).utf8_chunks().next());
        first.map_or("", |chunk| chunk.valid())
    }

    /// `tokens`, without directives. They keep their lines, which `std::source_location` shows.
    pub fn joined(&self, tokens: Range<usize>) -> Vec<u8> {
        let spelled = |token: usize| {
            let text = self.tokens[token].of(&self.text);
            let within = memchr::memchr_iter(b'\n', text).count();
            [text, b" ", self.breaks_in(token..token + 1).get(within..).unwrap_or_default()].concat()
        };
        tokens.flat_map(spelled).collect()
    }

    /// The line breaks from the first of `tokens` to the one that follows them.
    pub fn breaks_in(&self, tokens: Range<usize>) -> Vec<u8> {
        let first = self.places[tokens.start];
        let next = self.places.get(tokens.end).filter(|next| next.file == first.file);
        vec![b'\n'; next.map_or(0, |next| next.line.saturating_sub(first.line))]
    }

    /// The first token that does not end by `offset`.
    pub fn token_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.end <= offset)
    }

    /// The token that closes the bracket at `open`.
    pub fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |token: &usize| {
            depth += bracket(self.spelling(*token));
            depth <= 0
        };
        (open..self.tokens.len()).find(closes).unwrap_or(open)
    }

    /// The text with blanks for what is inside too many brackets, and the first token of each such stretch.
    pub fn without_deep_brackets(&self) -> (Vec<u8>, Vec<usize>) {
        let (mut text, mut starts, mut depth) = (self.text.clone(), Vec::new(), 0);
        let mut was_deep = false;
        for (index, token) in self.tokens.iter().enumerate() {
            let before = depth;
            depth += bracket(self.spelling(index));
            let is_deep = before.min(depth) > DEEPEST_NESTING as isize;
            if is_deep {
                text[token.range()].fill(b' ');
                starts.extend((!was_deep).then_some(index));
            }
            was_deep = is_deep;
        }
        (text, starts)
    }

    /// A line marker, after which the compiler takes code to be where `token` is.
    pub fn marker(&self, token: usize) -> Vec<u8> {
        let Place { file, line, is_system } = self.places[token];
        let flags: &[u8] = if is_system { b" 3\n" } else { b"\n" };
        [format!("\n# {line} ").as_bytes(), &self.files[file].quoted, flags].concat()
    }
}

/// How a token changes the depth of brackets.
pub fn bracket(spelling: &str) -> isize {
    match spelling {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// Compilers escape a backslash and a quote, and clang gives bytes outside ASCII in octal.
fn unquoted(quoted: &[u8]) -> PathBuf {
    let (mut rest, mut path) = (quoted.get(1..quoted.len() - 1).unwrap_or_default(), Vec::new());
    loop {
        let (byte, length) = match *rest {
            [] => return OsString::from_vec(path).into(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        path.push(byte);
        rest = &rest[length..];
    }
}
