//! What libclang knows of a unit that a probe or a new test needs. Ranges are in the written files.
#![allow(non_upper_case_globals)]

use std::ops::Range;

use clang_sys::*;
use mutandis_core::Operator;
use serde::{Deserialize, Serialize};

use crate::candidate::Shape;
use crate::clang::{Class, Cursor, Type};
use crate::evaluation::is_constexpr;
use crate::find::Change;
use crate::operators::is_tested;
use crate::syntax::{FUNCTIONS, Node, Tree};
use crate::{layout, record};

#[derive(Default, Serialize, Deserialize)]
pub struct Facts {
    pub spots: Vec<Spot>,
    pub functions: Vec<Function>,
}

/// The expression around one change.
#[derive(Serialize, Deserialize)]
pub struct Spot {
    pub key: u64,
    pub range: Range<usize>,
    pub value: Option<Scalar>,
    pub inputs: Vec<(String, Scalar)>,
}

/// One that a test can call with scalars and strings.
#[derive(Clone, Serialize, Deserialize)]
pub struct Function {
    pub file: String,
    /// With its namespaces.
    pub name: String,
    /// The brace that opens its body, unless no probe may stand there.
    pub opening: Option<Range<usize>>,
    pub parameters: Vec<(String, Scalar)>,
    pub result: Scalar,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scalar {
    /// The type's name.
    pub kind: String,
    pub sort: Sort,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    Nothing,
    Boolean,
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Enumeration(Vec<(String, i64)>),
    Real,
    /// A pointer to `char`.
    Text,
    /// A `std::string`.
    String,
    Pointer,
}

impl Scalar {
    fn of(own: Type, is_cpp: bool) -> Option<Self> {
        let kind = own.name();
        let plain = kind.trim_start_matches("const ");
        let is_string = ["std::basic_string<char>", "std::string"].contains(&plain.trim_end_matches(" &"));
        let sort = match own.class() {
            _ if kind == "void" => Sort::Nothing,
            _ if is_string && (kind != plain || !kind.ends_with('&')) => Sort::String,
            Class::Boolean => Sort::Boolean,
            Class::Integer if own.bits() <= 64 => {
                Sort::Integer { bits: own.bits(), is_signed: !own.is_unsigned() }
            }
            Class::Float if own.bits() <= 64 => Sort::Real,
            Class::Enumeration => {
                let scope = if is_cpp && !plain.contains('(') { format!("{plain}::") } else { String::new() };
                let named = |own: Cursor| Some((format!("{scope}{}", own.name()), own.enumerator_value()?));
                Sort::Enumeration(own.declaration().children().into_iter().filter_map(named).collect())
            }
            Class::Pointer if own.target().name().trim_start_matches("const ") == "char" => Sort::Text,
            Class::Pointer if kind.contains('*') && !kind.contains("::*") => Sort::Pointer,
            _ => return None,
        };
        Some(Self {
            kind: if matches!(sort, Sort::Text | Sort::Pointer) { kind.clone() } else { plain.to_owned() },
            sort,
        })
    }
}

impl Facts {
    pub fn of(tree: &Tree, changes: &[Change]) -> Self {
        let functions =
            tree.nodes().filter(|node| node.kind() == CXCursor_FunctionDecl).filter_map(function).collect();
        Self { spots: changes.iter().filter_map(spot).collect(), functions }
    }
}

fn spot(change: &Change) -> Option<Spot> {
    let (candidate, _) = change.places.first()?;
    let (mut host, tree) = (candidate.host, candidate.host.tree);
    let span = |node: Node| tree.origins.span(node.tokens()).filter(|span| span.file == change.file);
    // A literal says little by itself, so the probe takes in the sum or the comparison around it.
    let combines = |outer: &Node| {
        let is_plain = outer.operands().is_some_and(|(_, sign, _)| !["=", "&&", "||", ","].contains(&sign));
        candidate.operator == Operator::Literal
            && outer.kind() == CXCursor_BinaryOperator
            && is_plain
            && span(*outer).is_some()
    };
    while let Some(outer) = host.enclosed().parent().filter(combines) {
        host = outer;
    }
    if host.kind() == CXCursor_ReturnStmt {
        host = host.children().next()?;
    }
    let value = match candidate.shape == Shape::Truth || is_tested(host) {
        true => Some(Scalar { kind: if tree.is_cpp { "bool" } else { "int" }.into(), sort: Sort::Boolean }),
        false => Scalar::of(host.cursor().own_type(), tree.is_cpp),
    };
    let key = record::key_of(tree.origins.files[change.file].source, &change.proposal);
    Some(Spot { key, range: span(host)?.bytes, value, inputs: inputs(host) })
}

/// The variables that `host` reads, or else the parameters of its function.
fn inputs(host: Node) -> Vec<(String, Scalar)> {
    let described = |named: Cursor| Some((named.name(), Scalar::of(named.own_type(), host.tree.is_cpp)?));
    let is_read = |node: &Node| {
        let is_own_field = node.kind() == CXCursor_MemberRefExpr && node.tokens().len() == 1;
        let is_written = node.word(-1) == "&" || node.word(1) == "=";
        (node.kind() == CXCursor_DeclRefExpr && node.tokens().len() == 1 || is_own_field) && !is_written
    };
    let is_variable = |own: &Cursor| {
        [CXCursor_VarDecl, CXCursor_ParmDecl, CXCursor_FieldDecl].contains(&own.kind())
            && !own.own_type().name().contains("volatile")
    };
    let mut named: Vec<Cursor> =
        host.descendants().filter(is_read).filter_map(|node| node.cursor().referenced()).collect();
    if !named.iter().any(is_variable) {
        named = host
            .outward()
            .find(|outer| outer.is(FUNCTIONS))
            .map_or(Vec::new(), |own| own.cursor().children());
    }
    let mut inputs: Vec<(String, Scalar)> = Vec::new();
    for input in named.into_iter().filter(is_variable).filter_map(described) {
        inputs.extend((!input.0.is_empty() && inputs.iter().all(|own| own.0 != input.0)).then_some(input));
    }
    inputs
}

fn function(node: Node) -> Option<Function> {
    let (cursor, tree) = (node.cursor(), node.tree);
    let body = node.children().next_back().filter(|own| own.kind() == CXCursor_CompoundStmt)?;
    let opening = tree.origins.span(body.start()..body.start() + 1)?;
    let file = tree.origins.files[opening.file].source.path.clone();
    let is_named = cursor.name() != "main" && !cursor.name().starts_with("operator");
    (is_named && !cursor.is_variadic() && (cursor.is_external() || !layout::is_unit(file.as_ref())))
        .then_some(())?;

    let parameter = |own: Cursor| {
        let is_passable = |own: &Scalar| {
            own.sort != Sort::Pointer && (own.sort != Sort::Text || own.kind.starts_with("const"))
        };
        Some((own.name(), Scalar::of(own.own_type(), tree.is_cpp).filter(is_passable)?))
    };
    let parameters: Vec<_> = cursor
        .children()
        .into_iter()
        .filter(|own| own.kind() == CXCursor_ParmDecl)
        .map(parameter)
        .collect::<Option<_>>()?;
    let scopes = std::iter::successors(cursor.owner(), |own| own.owner())
        .filter(|own| own.kind() == CXCursor_Namespace);
    let name = scopes
        .map(Cursor::name)
        .filter(|own| !own.is_empty())
        .fold(cursor.name(), |inner, outer| format!("{outer}::{inner}"));
    let is_probed = !is_constexpr(tree.unit, cursor) && parameters.iter().all(|own| !own.0.is_empty());
    Some(Function {
        file,
        name,
        opening: is_probed.then_some(opening.bytes),
        parameters,
        result: Scalar::of(cursor.result_type(), tree.is_cpp)?,
    })
}
