//! Finding preprocessed tokens in the files as they are written, through macro arguments too.
//!
//! The code between two directives is expanded here once more, and compared with what the compiler
//! made of it. So a place in a file is never a guess.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use mutandis_core::SourceFile;

use super::encoding::Input;
use super::lexer::{Kind, Token};
use super::macros::{Expander, Identity, Piece};
use super::preprocessed::Preprocessed;

/// A file that may be mutated.
pub struct Written<'a> {
    pub source: &'a SourceFile,
    /// Those outside directives.
    tokens: Vec<Token>,
    /// One for each token, as the compiler sees it.
    spellings: Vec<&'a [u8]>,
    /// The runs of tokens between directives, each with its first line.
    blocks: Vec<(usize, Range<usize>)>,
    uses: BTreeSet<(usize, usize)>,
    /// The tokens that reach the compiler in this unit, or may.
    seen: BTreeSet<usize>,
    /// The offsets of the tokens that use `__COUNTER__`.
    counters: Vec<usize>,
    /// Lines whose preprocessed form could not be explained.
    pub lost: Vec<(usize, usize)>,
}

impl<'a> Written<'a> {
    fn new(input: &'a Input) -> Self {
        let (source, mut spellings) = (&input.source, Vec::new());
        let (mut tokens, mut blocks) = (Vec::new(), Vec::<(usize, Range<usize>)>::new());
        let (mut in_directive, mut is_new_block) = (false, true);
        for (token, spelling) in input.tokens().filter(|(token, _)| token.kind != Kind::Comment) {
            in_directive = if token.starts_line { spelling == b"#" } else { in_directive };
            is_new_block |= in_directive;
            if !in_directive {
                if std::mem::take(&mut is_new_block) {
                    blocks.push((source.line_of(token.start), tokens.len()..0));
                }
                tokens.push(token);
                spellings.push(spelling);
                blocks.last_mut().expect("a block is open").1.end = tokens.len();
            }
        }
        let (uses, seen, counters, lost) = Default::default();
        Self { source, tokens, spellings, blocks, uses, seen, counters, lost }
    }

    fn pieces(&self, tokens: Range<usize>) -> Vec<Piece<'a>> {
        tokens.map(|at| Piece::written(self.spellings[at], at)).collect()
    }

    fn block_of(&self, token: usize) -> &Range<usize> {
        &self.blocks[self.blocks.partition_point(|(_, block)| block.end <= token)].1
    }

    /// The stretches of the file that this unit compiles, by their offsets in its text.
    pub fn seen(&self) -> Vec<Range<usize>> {
        let seen: Vec<usize> = self.seen.iter().copied().collect();
        let runs = seen.chunk_by(|first, second| first + 1 == *second);
        runs.map(|run| self.tokens[run[0]].start..self.tokens[run[run.len() - 1]].end).collect()
    }
}

#[derive(Clone, Copy)]
struct Origin {
    file: usize,
    identity: Identity,
    is_written: bool,
}

/// Bytes of one of the written files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: usize,
    pub bytes: Range<usize>,
}

/// A file, some of its tokens, and the number of the unit's directives before them, which decides what its macros mean.
type Stretch = (usize, Range<usize>, usize);

pub struct Origins<'a> {
    unit: &'a Preprocessed,
    pub files: Vec<Written<'a>>,
    origins: HashMap<usize, Origin>,
    copies: BTreeMap<(usize, Identity), Vec<usize>>,
    /// Tokens that also have an effect which no preprocessed token shows.
    absorbed: HashSet<(usize, Identity)>,
    /// The answers of `span` so far. All the mutants of a loop ask for its span.
    spans: RefCell<HashMap<Range<usize>, Option<Span>>>,
    /// How many tokens each stretch expands to. Every node in a macro's body asks about the same use of that macro.
    lengths: RefCell<HashMap<Stretch, usize>>,
}

impl<'a> Origins<'a> {
    /// `source_of` has, for each of the unit's files, its index in `sources` if it has one.
    pub fn trace(unit: &'a Preprocessed, sources: &'a [Input], source_of: &[Option<usize>]) -> Self {
        let files = sources.iter().map(Written::new).collect();
        let (origins, copies, absorbed, spans, lengths) = Default::default();
        let mut origins = Self { unit, files, origins, copies, absorbed, spans, lengths };
        let block_at = |origins: &Self, token: usize| {
            let place = unit.places.get(token)?;
            let file = (*source_of.get(place.file)?)?;
            let after = origins.files[file].blocks.partition_point(|(line, _)| *line <= place.line);
            Some((file, after.checked_sub(1)?))
        };
        let mut from = 0;
        while from < unit.tokens.len() {
            let (block, mut to) = (block_at(&origins, from), from + 1);
            if let Some((file, index)) = block {
                while block_at(&origins, to) == block && unit.breaks.binary_search(&to).is_err() {
                    to += 1;
                }
                origins.explain(from..to, file, origins.files[file].blocks[index].1.clone());
            }
            from = to;
        }
        origins
    }

    fn explain(&mut self, tokens: Range<usize>, file: usize, block: Range<usize>) {
        let (unit, written) = (self.unit, &mut self.files[file]);
        let mut expander = Expander::new(unit, tokens.start);
        let pieces = expander.expand(written.pieces(block.clone()));
        let agrees = |(piece, token): &(&Piece, usize)| piece.matches(unit.tokens[*token].of(&unit.text));
        let start: Vec<_> = pieces.iter().zip(tokens.clone()).take_while(agrees).collect();
        let (later_pieces, later) = (&pieces[start.len()..], tokens.start + start.len()..tokens.end);
        let end: Vec<_> = later_pieces.iter().rev().zip(later.clone().rev()).take_while(agrees).collect();

        let unexplained = &later_pieces[..later_pieces.len() - end.len()];
        written.seen.extend(expander.absorbed.iter().map(|&(anchor, _)| anchor));
        let absorbed = expander.absorbed.into_iter().chain(unexplained.iter().flat_map(Piece::identities));
        self.absorbed.extend(absorbed.map(|identity| (file, identity)));
        if end.len() < later.len() {
            written.lost.push((unit.places[later.start].line, unit.places[later.end - end.len() - 1].line));
            written.seen.extend(block);
        }
        written.seen.extend(pieces.iter().flat_map(Piece::identities).map(|(anchor, _)| anchor));
        written.uses.extend(expander.uses);
        written.counters.extend(expander.counters.iter().map(|&token| written.tokens[token].start));
        for (piece, token) in start.into_iter().chain(end) {
            self.origins
                .insert(token, Origin { file, identity: piece.identity(), is_written: piece.is_written });
            piece
                .identities()
                .for_each(|identity| self.copies.entry((file, identity)).or_default().push(token));
        }
    }

    /// The shortest stretch of a file that expands to exactly `tokens`.
    pub fn span(&self, tokens: Range<usize>) -> Option<Span> {
        self.spans.borrow_mut().entry(tokens.clone()).or_insert_with(|| self.find_span(tokens)).clone()
    }

    fn find_span(&self, tokens: Range<usize>) -> Option<Span> {
        let (first, last) =
            (self.origins.get(&tokens.start)?, self.origins.get(&tokens.end.checked_sub(1)?)?);
        if tokens.is_empty() || first.file != last.file {
            return None;
        }
        let written = &self.files[first.file];
        let block = written.block_of(first.identity.0);
        let around = |origin: &Origin| {
            let anchor = origin.identity.0;
            let uses = written.uses.range((block.start.min(anchor), 0)..=(anchor, usize::MAX)).rev().copied();
            origin
                .is_written
                .then_some((anchor, anchor))
                .into_iter()
                .chain(uses.filter(move |used| used.1 >= anchor))
        };
        let gives_tokens = |stretch: &Range<usize>| {
            let key = (
                first.file,
                stretch.clone(),
                self.unit.breaks.partition_point(|&token| token <= tokens.start),
            );
            if self.lengths.borrow().get(&key).is_some_and(|&length| length != tokens.len()) {
                return false;
            }
            let pieces = Expander::new(self.unit, tokens.start).expand(written.pieces(stretch.clone()));
            self.lengths.borrow_mut().insert(key, pieces.len());
            let is_same = |(piece, token): (&Piece, usize)| {
                piece.matches(self.unit.tokens[token].of(&self.unit.text))
                    && self.origins.get(&token).is_some_and(|origin| origin.identity.0 == piece.anchor)
            };
            pieces.len() == tokens.len() && pieces.iter().zip(tokens.clone()).all(is_same)
        };
        let mut stretches = around(first).flat_map(|(from, _)| around(last).map(move |(_, to)| from..to + 1));
        let found = stretches.find(|stretch| stretch.end <= block.end && gives_tokens(stretch))?;
        Some(Span {
            file: first.file,
            bytes: written.tokens[found.start].start..written.tokens[found.end - 1].end,
        })
    }

    /// Whether `token` stands in a file as it is, and does not come from a macro's body.
    pub fn is_written(&self, token: usize) -> bool {
        self.origins.get(&token).is_some_and(|origin| origin.is_written)
    }

    /// Whether `span` uses `__COUNTER__`, so that an edit of it could change every later use.
    pub fn counts(&self, span: &Span) -> bool {
        self.files[span.file].counters.iter().any(|offset| span.bytes.contains(offset))
    }

    pub fn source_at(&self, token: usize) -> Option<&SourceFile> {
        self.origins.get(&token).map(|origin| self.files[origin.file].source)
    }

    /// Every token that an edit of `token` changes. Absent if it changes something else too.
    pub fn copies(&self, token: usize) -> Option<&[usize]> {
        let key = self.origins.get(&token).map(|origin| (origin.file, origin.identity))?;
        self.copies.get(&key).filter(|_| !self.absorbed.contains(&key)).map(Vec::as_slice)
    }

    /// Every token that comes from `span`. A file that is included twice may give other tokens each time.
    pub fn made_from(&self, span: &Span) -> impl Iterator<Item = usize> {
        let written = &self.files[span.file].tokens;
        let [first, end] = [span.bytes.start, span.bytes.end]
            .map(|offset| (span.file, (written.partition_point(|token| token.start < offset), 0)));
        self.copies.range(first..end).flat_map(|(_, tokens)| tokens).copied()
    }

    /// The macros whose uses hold `token`.
    pub fn macros_around(&self, token: usize) -> Vec<String> {
        let Some(&Origin { file, identity: (anchor, _), .. }) = self.origins.get(&token) else {
            return Vec::new();
        };
        let written = &self.files[file];
        let uses = written.uses.range((written.block_of(anchor).start, 0)..=(anchor, usize::MAX));
        let name = |used: &(usize, usize)| written.source.text[written.tokens[used.0].range()].to_owned();
        uses.filter(|used| used.1 >= anchor).map(name).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn preprocessed(compiler: &str, text: &str) -> Preprocessed {
        let mut command = Command::new(compiler);
        command.args(["-E", "-dD", "-xc", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = command.spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
        Preprocessed::read(&child.wait_with_output().unwrap().stdout)
    }

    fn with_origins(text: &str, check: impl Fn(&Preprocessed, &Origins)) {
        for compiler in ["gcc", "clang"] {
            let unit = preprocessed(compiler, text);
            let source_of: Vec<_> =
                unit.files.iter().map(|file| file.path.ends_with("<stdin>").then_some(0)).collect();
            check(
                &unit,
                &Origins::trace(&unit, &[Input::new(SourceFile::new("a.c", text), None)], &source_of),
            );
        }
    }

    #[test]
    fn a_span_is_the_shortest_text_that_gives_its_tokens() {
        let text =
            "#define ONE (1)\n#define TWICE(x) x + x\n#if 0\nit's\n#endif\na == ONE; TWICE(b /**/\n * ONE)";
        with_origins(text, |_, origins| {
            let spelled = |tokens| origins.span(tokens).map(|span| &text[span.bytes]);
            assert_eq!(
                [0..5, 6..11, 12..17].map(spelled),
                ["a == ONE", "b /**/\n * ONE", "b /**/\n * ONE"].map(Some)
            );
            assert_eq!([3..4, 11..12, 6..13].map(spelled), [None; 3]);
            assert_eq!(spelled(6..17), Some("TWICE(b /**/\n * ONE)"));
            assert_eq!(origins.copies(7), Some(&[7, 13][..]));
        });
    }

    #[test]
    fn an_argument_that_also_becomes_a_string_has_no_complete_list_of_copies() {
        with_origins("#define SHOW(x) #x, x\nSHOW(1)", |_, origins| assert_eq!(origins.copies(2), None));
    }

    const MACROS: &str = "#define A a B\n#define B A\n#define ID(x) x\n#define CALL ID\n#define NONE\n\
        #define STR(...) #__VA_ARGS__\n#define CAT(x, ...) p ## x ## q __VA_ARGS__\n#define EMPTY(...) x ## __VA_ARGS__\n\
        #define REST(f, rest...) f(1, ## rest)\n#define OPT(...) (__VA_OPT__(ID(z),) __VA_ARGS__)\n#define HERE __LINE__\n";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 12, ..ProptestConfig::default() })]

        #[test]
        fn every_token_of_nested_macros_is_explained(uses in prop::collection::vec(
            "A|B|NONE|HERE|ID;|1|CAT\\(\\)|EMPTY\\(\\)|OPT\\(\\)|REST\\(g\\)|_Pragma\\(\"x\"\\)".prop_recursive(3, 12, 2, |inner| {
                ("ID\\(|CALL\\(|STR\\(|CAT\\(A,|REST\\(g,\n|OPT\\(", inner.clone(), inner)
                    .prop_map(|(start, first, second)| format!("{start}{first} + {second})").replace("_Pragma", "g"))
            }), 1..12)
        ) {
            let text = format!("{MACROS}{}", uses.join("\n"));
            with_origins(&text, |unit, origins| assert_eq!(origins.origins.len(), unit.tokens.len(), "{text}"));
        }
    }
}
