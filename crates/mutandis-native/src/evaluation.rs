//! When each piece of code is evaluated, which decides whether a switch can stand in it.
#![allow(non_upper_case_globals)]

use std::collections::HashSet;

use clang_sys::*;

use crate::clang::{Class, Cursor};
use crate::syntax::{FUNCTIONS, Node, Tree};
use crate::text::preprocessed::{Preprocessed, bracket};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluation {
    RunTime,
    /// The compiler may evaluate it too, as in a `constexpr` function.
    Either,
    /// In the value of a constant.
    CompileTime,
    /// Part of a type, a label or a table, or not code at all. It is not mutated.
    Inert,
}

/// The tokens whose value is never computed, such as those in `sizeof(…)`. `own` ascend.
pub fn unevaluated(unit: &Preprocessed, own: &[usize]) -> HashSet<usize> {
    let asks = |&&token: &&usize| {
        let word = unit.spelling(token).trim_matches('_');
        let known = ["sizeof", "typeof", "decltype", "noexcept", "builtin_constant_p", "builtin_object_size"];
        known.contains(&word) && unit.spelling(token + 1) == "("
    };
    own.iter().filter(asks).flat_map(|&token| token + 1..=unit.closing(token + 1)).collect()
}

/// The functions that `ifunc` attributes name. They run before the C library is ready.
pub fn resolvers<'u>(unit: &'u Preprocessed, own: &[usize]) -> Vec<&'u str> {
    let attributes = own.iter().filter(|&&token| unit.spelling(token).trim_matches('_') == "ifunc");
    attributes.filter_map(|token| unit.spelling(token + 2).strip_prefix('"')?.strip_suffix('"')).collect()
}

/// One for each node of the tree.
pub fn of_nodes(tree: &Tree) -> Vec<Evaluation> {
    let mut all = Vec::new();
    for node in tree.nodes() {
        all.push(node.parent().map_or(Evaluation::Inert, |parent| within(parent, all[parent.index], node)));
    }
    all
}

fn within(parent: Node, outer: Evaluation, node: Node) -> Evaluation {
    let only_if = |is_evaluated: bool| if is_evaluated { outer } else { Evaluation::Inert };
    match parent.kind() {
        _ if parent.is(FUNCTIONS) => in_function(parent, outer, node),
        CXCursor_VarDecl => in_variable(parent, outer, node),
        CXCursor_FieldDecl if node.is_last_child() && (node.word(-1) == "=" || node.word(0) == "{") => {
            let is_built_late = parent.parent().is_some_and(is_only_built_at_run_time);
            if is_built_late { Evaluation::RunTime } else { Evaluation::Either }
        }
        CXCursor_UnexposedDecl => only_if(node.is_last_child()),
        CXCursor_StructDecl..=CXCursor_CXXAccessSpecifier
        | CXCursor_TypeAliasTemplateDecl..=CXCursor_FriendDecl => Evaluation::Inert,
        CXCursor_UnaryExpr | CXCursor_CXXTypeidExpr | CXCursor_DeclRefExpr | CXCursor_AsmStmt => {
            Evaluation::Inert
        }
        CXCursor_MemberRefExpr => only_if(node.start() == parent.start() && node.end() < parent.end()),
        CXCursor_CaseStmt
        | CXCursor_CStyleCastExpr
        | CXCursor_CompoundLiteralExpr
        | CXCursor_CXXStaticCastExpr..=CXCursor_CXXFunctionalCastExpr => only_if(node.is_last_child()),
        CXCursor_IfStmt if parent.word(1) == "constexpr" => only_if(node.is_statement()),
        // A designated initialiser.
        CXCursor_UnexposedExpr if matches!(parent.word(0), "[" | ".") => only_if(node.is_last_child()),
        CXCursor_UnexposedExpr if matches!(parent.word(0), "requires" | "__builtin_offsetof") => {
            Evaluation::Inert
        }
        _ if parent.is(&[CXCursor_CallExpr, CXCursor_UnexposedExpr, CXCursor_CXXNewExpr])
            && parent.children().any(|child| child.kind() == CXCursor_TemplateRef) =>
        {
            // What is in no bracket is a template's argument.
            only_if(
                (parent.start()..node.start())
                    .map(|token| bracket(node.tree.unit.spelling(token)))
                    .sum::<isize>()
                    > 0,
            )
        }
        _ => outer,
    }
}

/// A constructor that nobody wrote out may be `constexpr`.
fn is_only_built_at_run_time(class: Node) -> bool {
    let unit = class.tree.unit;
    let constructors: Vec<Node> =
        class.children().filter(|member| member.kind() == CXCursor_Constructor).collect();
    let is_defaulted =
        |own: &Node| (own.start()..own.end() + 2).any(|token| unit.spelling(token) == "default");
    !constructors.is_empty()
        && !constructors.iter().any(|own| is_defaulted(own) || is_constexpr(unit, own.cursor()))
}

fn in_function(function: Node, outer: Evaluation, node: Node) -> Evaluation {
    let previous = function.children().take_while(|child| *child != node).last();
    let initialises_member = node.cursor().is_expression()
        && previous.is_some_and(|previous| {
            previous.kind() == CXCursor_MemberRef
                || previous.kind() == CXCursor_TypeRef && function.kind() == CXCursor_Constructor
        });
    let unit = node.tree.unit;
    let is_constant = match function.kind() {
        CXCursor_LambdaExpr => {
            outer == Evaluation::Either
                || function
                    .outward()
                    .any(|outer| outer.kind() == CXCursor_VarDecl && is_constexpr(unit, outer.cursor()))
        }
        _ => is_constexpr(unit, function.cursor()),
    };
    match initialises_member || node.is(&[CXCursor_CompoundStmt, CXCursor_CXXTryStmt]) {
        true if is_constant => Evaluation::Either,
        true => Evaluation::RunTime,
        false => Evaluation::Inert,
    }
}

fn in_variable(variable: Node, outer: Evaluation, node: Node) -> Evaluation {
    let (cursor, tree) = (variable.cursor(), node.tree);
    let Some(value) = cursor.initialiser().filter(|_| node.is_last_child() && node.cursor().is_expression())
    else {
        return Evaluation::Inert;
    };
    let class = variable.class();
    let may_be_a_constant = cursor.own_type().is_constant()
        && matches!(class, Class::Boolean | Class::Integer | Class::Enumeration | Class::Unknown);
    let is_static = cursor.is_static_variable();
    let is_fixed = match tree.is_cpp {
        _ if is_constexpr(tree.unit, cursor) => true,
        // A function's own static gets its value on first use, so a switch can stand there.
        true if outer != Evaluation::Inert
            && !matches!(class, Class::Array | Class::Other)
            && !may_be_a_constant =>
        {
            false
        }
        true => (is_static || may_be_a_constant) && !varies(tree.unit, value, 0),
        false => is_static,
    };
    match class {
        Class::Array | Class::Other if is_fixed => Evaluation::Inert,
        _ if is_fixed => Evaluation::CompileTime,
        _ if is_static && outer == Evaluation::Inert => Evaluation::RunTime,
        _ => outer,
    }
}

pub fn is_constexpr(unit: &Preprocessed, declaration: Cursor) -> bool {
    let mut head = unit.token_at(declaration.extent().start)..unit.token_at(declaration.location());
    head.any(|token| matches!(unit.spelling(token), "constexpr" | "consteval" | "constinit"))
}

/// Whether an expression is surely no constant.
pub fn varies(unit: &Preprocessed, expression: Cursor, depth: usize) -> bool {
    const DEEPEST: usize = 64;
    if depth > DEEPEST || expression.kind() == CXCursor_UnaryExpr {
        return false;
    }
    let named = || expression.referenced();
    let own = match expression.kind() {
        CXCursor_CXXThisExpr | CXCursor_CXXNewExpr => true,
        CXCursor_MemberRefExpr if expression.children().is_empty() => {
            named().is_none_or(|member| member.kind() != CXCursor_VarDecl)
        }
        CXCursor_DeclRefExpr => named().is_some_and(|named| match named.kind() {
            CXCursor_ParmDecl => true,
            CXCursor_VarDecl if is_constexpr(unit, named) => false,
            CXCursor_VarDecl if !named.is_static_variable() || named.own_type().is_constant() => {
                !named.own_type().is_constant()
                    || named.initialiser().is_none_or(|value| varies(unit, value, depth + 8))
            }
            // Its address is a constant, and a table may hold that.
            CXCursor_VarDecl => depth == 1 && named.own_type().class() != Class::Array,
            _ => false,
        }),
        // What the compiler declares by itself has no parentheses, and may be `constexpr`.
        CXCursor_CallExpr => named().is_some_and(|called| {
            !is_constexpr(unit, called) && unit.spelling(unit.token_at(called.location()) + 1) == "("
        }),
        _ => false,
    };
    own || expression.children().into_iter().any(|child| varies(unit, child, depth + 1))
}
