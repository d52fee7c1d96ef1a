//! Code that has an effect just by being there. A switch only keeps code from running, so an edit that drops it needs a build.
#![allow(non_upper_case_globals)]

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use clang_sys::*;
use mutandis_core::Operator;

use crate::candidate::Candidate;
use crate::evaluation::is_constexpr;
use crate::syntax::{FUNCTIONS, Node, Tree};

pub struct Mentions<'t> {
    /// For each name of a function or a variable, the tokens that use it.
    uses: HashMap<&'t str, Vec<usize>>,
    /// The names whose use makes an instance of a template's variable, which is then set as the program starts.
    registering: HashSet<&'t str>,
}

impl<'t> Mentions<'t> {
    pub fn of(tree: &'t Tree<'t>) -> Self {
        let mut uses = HashMap::<_, Vec<usize>>::new();
        tree.nodes()
            .filter(is_a_use)
            .for_each(|node| uses.entry(name_of(node)).or_default().push(node.start()));
        let mut registering: HashSet<&str> =
            tree.nodes().filter(is_set_for_each_instance).map(name_of).collect();
        let is_a_template =
            |node: &Node| node.is(FUNCTIONS) && node.outward().any(|outer| outer.word(0) == "template");
        let mut templates =
            Vec::from_iter(tree.nodes().filter(|node| !registering.is_empty() && is_a_template(node)));
        while let Some(at) = templates.iter().position(|&function| names_any(function, &registering)) {
            registering.insert(name_of(templates.swap_remove(at)));
        }
        Self { uses, registering }
    }

    /// Why the edit would do more than its switch, as far as its unit shows that.
    pub fn flaw(&self, edit: &Candidate) -> Option<&'static str> {
        let (host, dropped) = (edit.host, edit.host.tokens());
        let is_the_last_use = |lambda: Node, used: Node| {
            let is_kept = |token: &usize| lambda.tokens().contains(token) && !dropped.contains(token);
            let is_an_object = used.cursor().referenced().is_some_and(|named| {
                matches!(named.kind(), CXCursor_VarDecl | CXCursor_ParmDecl)
                    && host.tree.unit.token_at(named.location()) < lambda.start()
                    && !used.cursor().own_type().is_plain_data()
            });
            is_an_object && !self.uses[name_of(used)].iter().any(is_kept)
        };
        let drops_a_copy = |lambda: Node| {
            lambda.kind() == CXCursor_LambdaExpr
                && lambda.word(1) == "="
                && host.descendants().filter(is_a_use).any(|used| is_the_last_use(lambda, used))
        };
        match () {
            () if !drops_code(edit) => None,
            () if names_any(host, &self.registering) => {
                Some("it may drop an instance of a template's variable")
            }
            () => host.outward().any(drops_a_copy).then_some("it changes what a lambda copies"),
        }
    }

    /// The names of other units' symbols that this unit may no longer need after the edit. A compiler drops the branch that a
    /// constant condition rules out.
    pub fn last_uses(&self, edit: &Candidate) -> Vec<String> {
        let outer = edit.host.enclosed().parent().filter(|_| edit.operator == Operator::Condition);
        let dropped = outer.unwrap_or(edit.host);
        let is_only_in =
            |name: &&str, tokens: Range<usize>| self.uses[name].iter().all(|token| tokens.contains(token));
        let is_linked = |used: &Node| used.cursor().referenced().is_some_and(|named| named.is_external());
        let used = drops_code(edit).then(|| dropped.descendants()).into_iter().flatten();
        let names = used.filter(is_a_use).filter(is_linked).map(name_of);
        names.filter(|name| is_only_in(name, dropped.tokens())).map(str::to_owned).collect()
    }
}

fn drops_code(edit: &Candidate) -> bool {
    matches!(edit.operator, Operator::CallRemoval | Operator::ReturnValue | Operator::Condition)
}

fn is_a_use(node: &Node) -> bool {
    node.is(&[CXCursor_DeclRefExpr, CXCursor_MemberRefExpr])
}

/// For a declaration or a use.
fn name_of<'t>(node: Node<'t>) -> &'t str {
    node.tree.unit.spelling(node.tree.unit.token_at(node.cursor().location()))
}

fn names_any(node: Node, names: &HashSet<&str>) -> bool {
    !names.is_empty() && node.tokens().any(|token| names.contains(node.tree.unit.spelling(token)))
}

/// Whether the node defines a template's static variable, whose value may take code to compute.
fn is_set_for_each_instance(node: &Node) -> bool {
    let (unit, cursor) = (node.tree.unit, node.cursor());
    if !node.tree.is_cpp || !node.is(&[CXCursor_VarDecl, CXCursor_UnexposedDecl]) {
        return false;
    }
    let has =
        |tokens: Range<usize>, words: &[&str]| { tokens }.any(|token| words.contains(&unit.spelling(token)));
    let name = unit.token_at(cursor.location());
    let is_defined = node.word(0) == "template"
        || has(node.start()..name, &["inline"]) && node.outward().any(|outer| outer.word(0) == "template");
    // libclang does not show the value of a variable template as part of it.
    let end = (name..unit.tokens.len()).find(|&token| unit.spelling(token) == ";").unwrap_or(name);
    is_defined
        && !is_constexpr(unit, cursor)
        && (has(name..end, &["(", "++", "new"]) || !cursor.own_type().is_plain_data())
}
