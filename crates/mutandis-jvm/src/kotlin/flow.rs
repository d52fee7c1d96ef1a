//! What the compiler learns from an expression and may need later: smart casts and assignments.
//!
//! An edit that loses such a fact does not compile, and a weave that loses one breaks the build
//! or changes which overload the unmutated program calls.

use super::outline::member_of;
use super::syntax::Node;
use super::types::declaration_of;

/// Whether later code may rely on a smart cast that holds when the condition is true, or false.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    pub when_true: bool,
    pub when_false: bool,
}

impl Facts {
    pub fn any(self) -> bool {
        self.when_true || self.when_false
    }

    fn negated(self) -> Self {
        Self { when_true: self.when_false, when_false: self.when_true }
    }

    fn about(subject: Node, holds_when: bool) -> Self {
        let used = is_used_later(subject);
        Self { when_true: used && holds_when, when_false: used && !holds_when }
    }

    fn and(self, other: Self) -> Self {
        Self { when_true: self.when_true || other.when_true, when_false: self.when_false && other.when_false }
    }
}

pub fn facts(condition: Node) -> Facts {
    let node = condition.unparenthesized();
    if let Some((left, operator, right)) = node.operands() {
        return match operator.text() {
            "&&" => facts(left).and(facts(right)),
            "||" => facts(left).negated().and(facts(right).negated()).negated(),
            "is" | "!is" | "!" if node.find("in").is_none() => Facts::about(left, operator.text() == "is"),
            "==" | "===" => equality_facts(left, right),
            "!=" | "!==" => equality_facts(left, right).negated(),
            _ => Facts::default(),
        };
    }
    match (node.kind(), node.call()) {
        ("prefix_expression", _) => node.child(1).map(facts).unwrap_or_default().negated(),
        (_, Some(call)) if call.name.text().starts_with("isNullOr") => call
            .receiver
            .map_or(Facts { when_true: false, when_false: true }, |subject| Facts::about(subject, false)),
        ("simple_identifier", _) => {
            let local = declaration_of(node).filter(|declaration| declaration.parent_is("statements"));
            local.and_then(|declaration| declaration.after("=")).map(facts).unwrap_or_default()
        }
        _ => Facts::default(),
    }
}

fn equality_facts(left: Node, right: Node) -> Facts {
    match [left, right].map(|side| side.text() == "null") {
        [_, true] => Facts::about(left, false),
        [true, _] => Facts::about(right, false),
        _ => [left, right]
            .into_iter()
            .find(|side| side.text().contains("?."))
            .map_or(Facts::default(), |side| Facts::about(side, true)),
    }
}

/// Whether anything that a check on `subject` tells about is named again in the declaration.
pub fn is_used_later(subject: Node) -> bool {
    let mut names = Vec::new();
    let mut stable = true;
    let mut link = Some(subject.unparenthesized());
    while let Some(node) = link {
        match node.kind() {
            "this_expression" if stable && names.is_empty() => return true,
            "simple_identifier" if stable => names.push(node.text()),
            "navigation_expression" => {
                names.extend(node.child(1).and_then(Node::name).filter(|_| stable));
                stable = node.child(1).is_some_and(|suffix| suffix.text().starts_with("?."));
            }
            "call_expression" | "indexing_expression" => stable = false,
            "as_expression" | "postfix_expression" => {}
            _ => break,
        }
        link = node.child(0).filter(|_| !node.is("simple_identifier")).map(Node::unparenthesized);
    }
    let scope = member_of(subject).or(subject.ancestors().last()).unwrap_or(subject);
    subject.following_in(scope).any(|later| {
        later.is_any(&["simple_identifier", "interpolated_identifier"]) && names.contains(&later.text())
    })
}

/// Whether evaluating `node` narrows a type, or gives a variable its first value, for later code.
pub fn establishes_facts(node: Node) -> bool {
    let outside_lambdas = |inner: Node| {
        !inner
            .ancestors()
            .take_while(|outer| outer.start() >= node.start() && *outer != node)
            .any(|outer| outer.is("lambda_literal"))
    };
    let narrows = |subject: Node| is_used_later(subject) && is_named_after(subject, node);
    node.descendants().any(|inner| match (inner.kind(), inner.child(0), inner.child(1).map(Node::text)) {
        ("postfix_expression", Some(subject), Some("!!")) | ("as_expression", Some(subject), Some("as")) => {
            outside_lambdas(inner) && narrows(subject)
        }
        ("elvis_expression", Some(subject), _) => {
            outside_lambdas(inner)
                && inner.last_child().is_some_and(|right| !right.is_literal())
                && narrows(subject)
        }
        ("assignment", Some(target), Some("=")) => {
            let declaration =
                target.child(0).filter(|_| target.children().len() == 1).and_then(declaration_of);
            declaration.is_some_and(|declaration| {
                declaration.after("=").is_none()
                    && !declaration.has_modifier("lateinit")
                    && declaration.is("property_declaration")
            })
        }
        ("call_expression", ..) => inner.call().is_some_and(|call| {
            let checked = call.arguments.first().copied();
            outside_lambdas(inner)
                && match call.name.text() {
                    "require" | "check" => checked.is_some_and(|condition| facts(condition).when_true),
                    "requireNotNull" | "checkNotNull" => checked.is_some_and(narrows),
                    _ => false,
                }
        }),
        _ => false,
    })
}

fn is_named_after(subject: Node, node: Node) -> bool {
    let scope = member_of(node).unwrap_or(node);
    subject.is("this_expression")
        || subject
            .descendants()
            .filter(|part| part.is("simple_identifier"))
            .any(|part| node.following_in(scope).any(|later| later.text() == part.text()))
}
