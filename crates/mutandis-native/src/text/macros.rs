//! Expanding macros as the compiler does, while keeping track of where each token came from.
//!
//! The result is only trusted where it equals the compiler's own output.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use super::lexer::{self, Kind};
use super::preprocessed::Preprocessed;

/// Macros that have no definition to read, and give one token.
const DYNAMIC: &[&str] = &[
    "__LINE__",
    "__FILE__",
    "__COUNTER__",
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__BASE_FILE__",
    "__FILE_NAME__",
    "__INCLUDE_LEVEL__",
];

const ENCODINGS: &[&[u8]] = &[b"L", b"u", b"U", b"u8"];

/// The copies of one token of a macro's argument share this: an anchor, and its spelling's address.
pub type Identity = (usize, usize);

#[derive(Clone, Debug)]
pub struct Piece<'a> {
    /// Absent when any token may stand here.
    pub text: Option<Cow<'a, [u8]>>,
    /// The file's token that this is, or else the one that names the macro that made it.
    pub anchor: usize,
    pub is_written: bool,
    /// The literal that this is made of, if a macro has only put an encoding before that, as with `L##x`.
    pub prefixed: Option<Identity>,
    /// It named a macro within that macro's own expansion, and so is never expanded.
    is_spent: bool,
}

impl<'a> Piece<'a> {
    pub fn written(text: &'a [u8], anchor: usize) -> Self {
        Self { text: Some(text.into()), anchor, is_written: true, prefixed: None, is_spent: false }
    }

    fn made(text: Option<Cow<'a, [u8]>>, anchor: usize) -> Self {
        Self { text, anchor, is_written: false, prefixed: None, is_spent: false }
    }

    fn spelling(&self) -> &[u8] {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn identity(&self) -> Identity {
        (self.anchor, if let Some(Cow::Borrowed(text)) = self.text { text.as_ptr().addr() } else { 0 })
    }

    /// Its own identity, and that of the literal in it.
    pub fn identities(&self) -> impl Iterator<Item = Identity> + use<> {
        [self.identity()].into_iter().chain(self.prefixed)
    }

    pub fn matches(&self, preprocessed: &[u8]) -> bool {
        self.text.as_ref().is_none_or(|text| lexer::is_same(text, preprocessed))
    }
}

struct Macro<'a> {
    parameters: Option<Vec<&'a [u8]>>,
    is_variadic: bool,
    body: Vec<&'a [u8]>,
}

impl<'a> Macro<'a> {
    fn parse(definition: &'a [u8]) -> Self {
        let tokens = lexer::tokens(definition).filter(|token| token.kind != Kind::Comment);
        let mut body: Vec<&[u8]> = tokens.map(|token| token.of(definition)).collect();
        let close = body.iter().position(|token| token == b")").filter(|_| definition.starts_with(b"("));
        let Some(close) = close else { return Self { parameters: None, is_variadic: false, body } };
        let list: Vec<&[u8]> = body.drain(..=close).take(close).skip(1).collect();
        let name = |parameter: &[&'a [u8]]| {
            parameter.first().map(|&first| if first == b"..." { &b"__VA_ARGS__"[..] } else { first })
        };
        let parameters = list.split(|token| token == b",").filter_map(name).collect();
        Self {
            parameters: Some(parameters),
            is_variadic: list.last().is_some_and(|last| last == b"..."),
            body,
        }
    }
}

pub struct Expander<'a> {
    unit: &'a Preprocessed,
    position: usize,
    active: Vec<Vec<u8>>,
    /// The first and last token of each use of a macro in the file.
    pub uses: BTreeSet<(usize, usize)>,
    /// Tokens whose spelling also went into a string or a new token.
    pub absorbed: HashSet<Identity>,
    /// The file's tokens that use `__COUNTER__`.
    pub counters: Vec<usize>,
}

/// What is still to be read, last first. `None` ends the innermost active macro.
type Input<'a> = Vec<Option<Piece<'a>>>;

impl<'a> Expander<'a> {
    /// With the macros as they are at the token `position` of `unit`.
    pub fn new(unit: &'a Preprocessed, position: usize) -> Self {
        let (uses, absorbed) = Default::default();
        Self { unit, position, active: Vec::new(), uses, absorbed, counters: Vec::new() }
    }

    pub fn expand(&mut self, pieces: Vec<Piece<'a>>) -> Vec<Piece<'a>> {
        let mut input: Input = pieces.into_iter().rev().map(Some).collect();
        let mut output = Vec::new();
        while let Some(piece) = self.next(&mut input) {
            let is_called = input.iter().rev().flatten().next().is_some_and(|next| next.spelling() == b"(");
            let name = piece.spelling();
            let found =
                self.unit.definition(name, self.position).filter(|_| !piece.is_spent).map(Macro::parse);
            let found = found.filter(|found| found.parameters.is_none() || is_called);
            if name == b"_Pragma" && is_called {
                self.arguments(&mut input, 1);
            } else if DYNAMIC.iter().any(|dynamic| dynamic.as_bytes() == name) {
                self.uses.insert((piece.anchor, piece.anchor));
                self.counters.extend((name == b"__COUNTER__").then_some(piece.anchor));
                output.push(Piece::made(None, piece.anchor));
            } else if let Some(found) = found {
                let (arguments, close) = match &found.parameters {
                    Some(parameters) => self.arguments(&mut input, parameters.len()),
                    None => (Vec::new(), None),
                };
                if found.parameters.is_some() && close.is_none() {
                    // The text ends among the arguments. Nothing matches this.
                    output.push(Piece::made(Some(b"".into()), piece.anchor));
                    break;
                }
                self.uses.insert((piece.anchor, close.unwrap_or(0).max(piece.anchor)));
                let result = self.substitute(&found, &found.body, &arguments, &piece);
                self.active.push(name.to_vec());
                input.push(None);
                input.extend(result.into_iter().rev().map(Some));
            } else {
                output.push(piece);
            }
        }
        output
    }

    fn next(&mut self, input: &mut Input<'a>) -> Option<Piece<'a>> {
        loop {
            if let Some(mut piece) = input.pop()? {
                piece.is_spent |= self.active.iter().any(|name| name == piece.spelling());
                return Some(piece);
            }
            self.active.pop();
        }
    }

    /// Reads `count` arguments, of which the last takes any more. Also gives the closing token's anchor.
    fn arguments(&mut self, input: &mut Input<'a>, count: usize) -> (Vec<Vec<Piece<'a>>>, Option<usize>) {
        let (mut arguments, mut current, mut depth) = (vec![Vec::new(); count.max(1)], 0, 0);
        self.next(input);
        while let Some(piece) = self.next(input) {
            match piece.spelling() {
                b")" if depth == 0 => return (arguments, Some(piece.anchor)),
                b"," if depth == 0 && current + 1 < count => current += 1,
                spelling => {
                    depth += isize::from(spelling == b"(") - isize::from(spelling == b")");
                    arguments[current].push(piece);
                }
            }
        }
        (arguments, None)
    }

    fn substitute(
        &mut self,
        found: &Macro<'a>,
        body: &[&'a [u8]],
        arguments: &[Vec<Piece<'a>>],
        name: &Piece<'a>,
    ) -> Vec<Piece<'a>> {
        let index_of =
            |at: usize| found.parameters.as_ref()?.iter().position(|own| Some(own) == body.get(at));
        let mut expanded: Vec<Option<Vec<Piece>>> = vec![None; arguments.len()];
        let (mut output, mut at, mut was_empty): (Vec<Piece>, _, _) = (Vec::new(), 0, false);
        // Whether `##` has made the last of the output.
        let mut is_pasted = false;
        while at < body.len() {
            let pastes = body[at] == b"##" && at + 1 < body.len();
            at += usize::from(pastes);
            let is_rest = found.is_variadic && index_of(at) == Some(arguments.len() - 1);
            let mut part = match (body[at], index_of(at), index_of(at + 1)) {
                (b"#", _, Some(index)) => {
                    at += 1;
                    // That string is only printed, just before the program aborts.
                    if name.spelling() != b"assert" {
                        self.absorbed.extend(arguments[index].iter().flat_map(Piece::identities));
                    }
                    vec![Piece::made(None, name.anchor)]
                }
                (b"__VA_OPT__", ..) if found.is_variadic => {
                    let (from, mut depth) = (at + 2, 0);
                    let closes = |at: &usize| {
                        depth += isize::from(body[*at] == b"(") - isize::from(body[*at] == b")");
                        depth == 0
                    };
                    at = (at + 1..body.len()).find(closes).unwrap_or(at);
                    let is_wanted = !self.expand(arguments[arguments.len() - 1].clone()).is_empty();
                    let optional = body.get(from..at).filter(|_| is_wanted).unwrap_or_default();
                    self.substitute(found, optional, arguments, name)
                }
                (_, Some(index), _) if pastes || body.get(at + 1).is_some_and(|next| next == b"##") => {
                    arguments[index].clone()
                }
                (_, Some(index), _) => {
                    expanded[index].get_or_insert_with(|| self.expand(arguments[index].clone())).clone()
                }
                (token, ..) => vec![Piece::made(Some(token.into()), name.anchor)],
            };
            let is_empty = part.is_empty() && (!pastes || was_empty);
            if pastes && is_rest && output.last().is_some_and(|last| last.spelling() == b",") {
                output.pop_if(|_| part.is_empty());
            } else if let Some(left) = output.pop_if(|_| pastes && !was_empty && !part.is_empty()) {
                let is_a_prefix =
                    ENCODINGS.contains(&left.spelling()) && matches!(part[0].spelling(), [b'"' | b'\'', ..]);
                let prefixed = (is_a_prefix && part[0].is_written).then(|| part[0].identity());
                // In `a##b##c`, the token `ab` has no other use.
                self.absorbed.extend(left.identities().skip(usize::from(is_pasted)));
                self.absorbed.extend(part[0].identities().filter(|_| prefixed.is_none()));
                let joined =
                    left.text.zip(part[0].text.take()).map(|(left, right)| [left, right].concat().into());
                part[0] = Piece { prefixed, ..Piece::made(joined, name.anchor) };
                is_pasted = part.len() == 1;
            } else if !pastes || !part.is_empty() {
                is_pasted = false;
            }
            output.extend(part);
            (at, was_empty) = (at + 1, is_empty);
        }
        output
    }
}
