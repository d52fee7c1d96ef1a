//! Preprocessing tokens. The text is bytes, since a file that is not mutated may be in any encoding.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string or a character.
    Quoted,
    Sign,
    Comment,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// No token but a comment is before it on its line.
    pub starts_line: bool,
}

impl Token {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn of<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        &text[self.range()]
    }
}

pub fn tokens(text: &[u8]) -> impl Iterator<Item = Token> {
    let mut at = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let mut is_line_empty = true;
    std::iter::from_fn(move || {
        loop {
            match *text.get(at)? {
                b'\n' | b'\r' => is_line_empty = true,
                b' ' | b'\t' | 0x0b | 0x0c => {}
                b'\\' if splice(&text[at..]) > 0 => at += splice(&text[at..]) - 1,
                _ => break,
            }
            at += 1;
        }
        let (kind, length) = first_token(&text[at..]);
        let token = Token { kind, start: at, end: at + length, starts_line: is_line_empty };
        is_line_empty &= kind == Kind::Comment;
        at = token.end;
        Some(token)
    })
}

/// The length of the backslash and line break that `text` starts with, or 0.
fn splice(text: &[u8]) -> usize {
    match text {
        [b'\\', b'\r', b'\n', ..] => 3,
        [b'\\', b'\n' | b'\r', ..] => 2,
        _ => 0,
    }
}

/// Whether two spellings are of one token.
pub fn is_same(written: &[u8], preprocessed: &[u8]) -> bool {
    let mut at = 0;
    let joined = std::iter::from_fn(|| {
        while splice(&written[at..]) > 0 {
            at += splice(&written[at..]);
        }
        at += 1;
        written.get(at - 1).copied()
    });
    let is_kept = |byte: &u8| *byte != b'\r';
    written == preprocessed || joined.filter(is_kept).eq(preprocessed.iter().copied().filter(is_kept))
}

fn word_end(text: &[u8], mut at: usize) -> usize {
    while at < text.len()
        && matches!(text[at], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..)
    {
        at += 1;
    }
    at
}

fn first_token(text: &[u8]) -> (Kind, usize) {
    match text {
        [b'/', b'/', ..] => (Kind::Comment, until(text, 2, b'\n')),
        [b'/', b'*', rest @ ..] => {
            (Kind::Comment, memchr::memmem::find(rest, b"*/").map_or(text.len(), |end| end + 4))
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number(text)),
        _ => match (&text[..word_end(text, 0)], text.get(word_end(text, 0))) {
            (prefix @ (b"" | b"L" | b"u" | b"U" | b"u8"), Some(&quote @ (b'"' | b'\''))) => {
                (Kind::Quoted, suffixed(text, until(text, prefix.len() + 1, quote)))
            }
            (prefix @ (b"R" | b"LR" | b"uR" | b"UR" | b"u8R"), Some(b'"')) => {
                (Kind::Quoted, suffixed(text, raw_string(text, prefix.len() + 1)))
            }
            (b"", _) => (Kind::Sign, sign(text)),
            (word, _) => (Kind::Word, word.len()),
        },
    }
}

/// Any other word after a string is a macro, as in `"%"PRIu64`, or fails to match and is left alone.
fn suffixed(text: &[u8], end: usize) -> usize {
    let suffix = &text[end..word_end(text, end)];
    if suffix.starts_with(b"_") || suffix == b"s" || suffix == b"sv" { end + suffix.len() } else { end }
}

/// The offset after `quote`, or else that of the line's end.
fn until(text: &[u8], mut at: usize, quote: u8) -> usize {
    while let Some(&byte) = text.get(at).filter(|byte| !b"\r\n".contains(byte)) {
        at += if byte == b'\\' { splice(&text[at..]).max(1 + usize::from(quote != b'\n')) } else { 1 };
        if byte == quote {
            break;
        }
    }
    at.min(text.len())
}

fn raw_string(text: &[u8], from: usize) -> usize {
    let Some(length) = text[from..].iter().take(17).position(|&byte| byte == b'(') else {
        return until(text, from, b'"');
    };
    let close = [b")", &text[from..from + length], b"\""].concat();
    memchr::memmem::find(&text[from..], &close).map_or(text.len(), |at| from + at + close.len())
}

fn number(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        at = word_end(text, at);
        match text[at - 1..] {
            [_, b'.', ..] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => at += 1,
            [_, b'\'', next, ..] if next.is_ascii_alphanumeric() => at += 1,
            _ => return at,
        }
    }
}

fn sign(text: &[u8]) -> usize {
    match text {
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'<', b'=', b'>', ..] => 3,
        [b'.', b'.', b'.', ..] | [b'-', b'>', b'*', ..] => 3,
        [b'-', b'>', ..] | [b'.', b'*', ..] => 2,
        [first, second, ..] if first == second && b"+-<>&|:#".contains(first) => 2,
        [first, b'=', ..] if b"+-*/%<>=!&|^".contains(first) => 2,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn literals_and_signs_stay_whole() {
        let text = "a->*b>>=1'000.5e+3f L'\\'' u8R\"x()\")x\" \"a\\\r\nb\"_s // c \\\n d\n.5";
        let spelled: Vec<&str> = tokens(text.as_bytes()).map(|token| &text[token.range()]).collect();
        let quoted = ["L'\\''", "u8R\"x()\")x\"", "\"a\\\r\nb\"_s", "// c \\\n d", ".5"];
        assert_eq!(spelled, [&["a", "->*", "b", ">>=", "1'000.5e+3f"], &quoted[..]].concat());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_splits_into_ordered_tokens_with_only_space_between(text in "[R\"'()\\\\/*1e+.é \r\n#]{0,24}") {
            let mut end = 0;
            for token in tokens(text.as_bytes()) {
                prop_assert!(token.end > token.start && text.is_char_boundary(token.end));
                prop_assert!(text[end..token.start].chars().all(|gap| " \r\n\\".contains(gap)));
                prop_assert!(is_same(token.of(text.as_bytes()), token.of(text.as_bytes())));
                end = token.end;
            }
        }
    }
}
