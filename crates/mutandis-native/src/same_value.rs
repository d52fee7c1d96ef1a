//! Code that tells, at one hit of a site, whether its mutant would give the same value with no other effect.
//!
//! That code runs just before the original. It repeats only what the original is about to evaluate, and only if that
//! has no effect. It never does the mutant's arithmetic, which might overflow or divide by zero.
#![allow(non_upper_case_globals)]

use clang_sys::*;

use crate::candidate::Candidate;
use crate::clang::Class;
use crate::syntax::Node;

/// The test repeats the site's code, which would make a long chain of operators slow to compile.
const MOST_TOKENS: usize = 200;

/// When a mutant gives the same value as the original.
#[derive(Clone, Copy)]
pub enum Same<'t> {
    Never,
    /// The host's sign becomes this one, so that depends on the operands.
    WithSign(&'static str),
    /// When this expression has this truth. The mutant may not evaluate all of it.
    WhenTruthIs(Node<'t>, bool),
}

/// An expression that is true only at such a hit. There is none where every hit must count as a change.
pub fn test(candidate: &Candidate) -> Option<Vec<u8>> {
    let (host, unit) = (candidate.host, candidate.host.tree.unit);
    let code = |node: Node| [b"(", &unit.joined(node.tokens())[..], b")"].concat();
    match candidate.same {
        _ if host.tokens().len() > MOST_TOKENS => None,
        Same::Never => None,
        // Arithmetic and comparisons on floating-point numbers set flags that a program can read.
        Same::WhenTruthIs(node, truth) => (is_scalar(node) && is_pure(node, |_| false))
            .then(|| [&code(node)[..], if truth { b" ? 1 : 0" } else { b" ? 0 : 1" }].concat()),
        Same::WithSign(new) => {
            let (left, sign, right) = host.operands()?;
            let form = form(sign, new, [left, right].map(|side| side.written().class()))?;
            // A compiler may round a second copy of some arithmetic in another way.
            let is_only_read = |node: Node| node.kind() != CXCursor_BinaryOperator;
            let is_fit = |side: Node| is_scalar(side) && is_pure(side, is_only_read);
            let filled = |letter: u8| match letter {
                b'L' => code(left),
                b'R' => code(right),
                other => vec![other],
            };
            (is_fit(left) && is_fit(right)).then(|| form.bytes().flat_map(filled).collect())
        }
    }
}

/// The test for a changed sign, in which `L` and `R` stand for the operands.
fn form(sign: &str, new: &str, classes: [Class; 2]) -> Option<String> {
    let old = if matches!(sign, "<=" | ">=") { sign } else { sign.trim_end_matches('=') };
    let are = |signs: &[&str]| signs.contains(&old) && signs.contains(&new);
    let both = || format!("(L {old} R) == (L {new} R)");
    Some(match () {
        () if are(&["<", "<=", ">", ">="]) => both(),
        // Adding zero to -0.0 is not the same as subtracting it.
        () if classes.contains(&Class::Float) => return None,
        () if are(&["&", "|", "^"]) => both(),
        () if are(&["+", "-"]) => "R == 0".into(),
        () if are(&["*", "/"]) => "R == 1 || (L == 0 && R != 0)".into(),
        () if are(&["*", "/", "%"]) => "L == 0 && R != 0".into(),
        () if are(&["<<", ">>"]) => "L == 0 || (R == 0 && L > 0)".into(),
        () => return None,
    })
}

fn is_scalar(node: Node) -> bool {
    !matches!(node.written().class(), Class::Unknown | Class::Other)
}

/// Whether evaluating the expression once more, or once less, can have no effect.
fn is_pure(expression: Node, may_be_a_float: impl Fn(Node) -> bool) -> bool {
    expression.descendants().all(|node| {
        let (cursor, unit) = (node.cursor(), node.tree.unit);
        let names = |kinds: &[CXCursorKind]| {
            // The first use of a thread's variable may construct it.
            cursor.referenced().is_some_and(|named| kinds.contains(&named.kind()) && !named.is_thread_local())
        };
        let has_no_effect = match node.kind() {
            CXCursor_TypeRef | CXCursor_NamespaceRef => return node.class() != Class::Array,
            CXCursor_DeclRefExpr => names(&[CXCursor_VarDecl, CXCursor_ParmDecl, CXCursor_EnumConstantDecl]),
            CXCursor_MemberRefExpr => names(&[CXCursor_FieldDecl]),
            CXCursor_UnaryOperator => {
                ![node.start(), node.end() - 1].iter().any(|&end| matches!(unit.spelling(end), "++" | "--"))
            }
            CXCursor_BinaryOperator => node.operands().is_some_and(|(_, sign, _)| sign != "="),
            CXCursor_UnexposedExpr => node.is_implicit(),
            CXCursor_IntegerLiteral
            | CXCursor_FloatingLiteral
            | CXCursor_CharacterLiteral
            | CXCursor_CXXBoolLiteralExpr
            | CXCursor_CXXNullPtrLiteralExpr
            | CXCursor_GNUNullExpr
            | CXCursor_CXXThisExpr
            | CXCursor_ParenExpr
            | CXCursor_ArraySubscriptExpr
            | CXCursor_ConditionalOperator
            | CXCursor_CStyleCastExpr
            | CXCursor_CXXStaticCastExpr
            | CXCursor_CXXReinterpretCastExpr
            | CXCursor_UnaryExpr => true,
            _ => false,
        };
        let has_a_plain_type = match node.class() {
            Class::Float => may_be_a_float(node),
            Class::Other => cursor.own_type().is_record(),
            class => class != Class::Unknown,
        };
        has_no_effect && has_a_plain_type && !cursor.own_type().is_volatile()
    })
}
