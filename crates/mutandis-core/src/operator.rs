//! The catalogue of operators, whose names mean the same in every language, and their sets.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

macro_rules! catalogue {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub enum Operator {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Operator {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

catalogue! {
    Arithmetic = "arithmetic",
    Relational = "relational",
    Assignment = "assignment",
    Logical = "logical",
    UnaryRemoval = "unary-removal",
    UnaryReplacement = "unary-replacement",
    NotNullAssertion = "not-null-assertion",
    ElvisRemoval = "elvis-removal",
    ElvisLiteral = "elvis-literal",
    Literal = "literal",
    Exception = "exception",
    BranchRemoval = "branch-removal",
    LabelRemoval = "label-removal",
    FirstLast = "first-last",
    Functional = "functional",
    CallRemoval = "call-removal",
    Condition = "condition",
    ReturnValue = "return-value",
    Bitwise = "bitwise",
    LoopControl = "loop-control",
    CallResult = "call-result",
    Subscript = "subscript",
    DecoratorRemoval = "decorator-removal",
}

impl Operator {
    /// Case and separators do not matter: `CallRemoval` and `call_removal` name `call-removal`.
    pub fn named(name: &str) -> Option<Self> {
        let letters = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        Self::ALL.iter().copied().find(|operator| letters(operator.name()) == letters(name))
    }

    /// The operators that `name` stands for in a comment: one of ours, or one of Poodle's mutators.
    pub fn in_comment(name: &str) -> Vec<Self> {
        match name.to_lowercase().as_str() {
            "binop" => vec![Self::Arithmetic, Self::Bitwise],
            "augassign" => vec![Self::Assignment],
            "unaryop" => vec![Self::UnaryRemoval, Self::UnaryReplacement],
            "compare" => vec![Self::Relational, Self::Logical],
            "keyword" => vec![Self::Literal, Self::LoopControl],
            "number" | "string" => vec![Self::Literal],
            "funccall" => vec![Self::CallResult, Self::CallRemoval],
            "dictarray" => vec![Self::Subscript],
            "lambda" | "return" => vec![Self::ReturnValue],
            "decorator" => vec![Self::DecoratorRemoval],
            _ => Self::named(name).into_iter().collect(),
        }
    }
}

/// The smallest set that holds a change. Each set includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Strength {
    Default,
    Stronger,
    All,
}

/// What `relational` makes of a comparison that every language spells alike.
pub fn other_comparisons(sign: &str) -> &'static [(&'static str, Strength)] {
    use Strength::{All, Default, Stronger};
    match sign {
        "<" => &[("<=", Default), (">=", Stronger), (">", All)],
        "<=" => &[("<", Default), (">", Stronger), (">=", All)],
        ">" => &[(">=", Default), ("<=", Stronger), ("<", All)],
        ">=" => &[(">", Default), ("<", Stronger), ("<=", All)],
        "==" => &[("!=", Default)],
        "!=" => &[("==", Default)],
        _ => &[],
    }
}

/// What `arithmetic` makes of a sign between numbers.
pub fn other_arithmetic(sign: &str) -> Vec<(&'static str, Strength)> {
    let order = match sign {
        "+" => ["-", "*", "/", "%"],
        "-" => ["+", "*", "/", "%"],
        "*" => ["/", "+", "-", "%"],
        "/" => ["*", "%", "+", "-"],
        "%" => ["*", "/", "+", "-"],
        _ => return Vec::new(),
    };
    order.into_iter().zip([Strength::Default, Strength::Stronger, Strength::All, Strength::All]).collect()
}

/// What a binary sign becomes in a language that spells it as C does, and the operator that does it.
pub fn other_signs(sign: &str) -> (Operator, Vec<(&'static str, Strength)>) {
    use Strength::{Default, Stronger};
    match sign {
        "+" | "-" | "*" | "/" | "%" => (Operator::Arithmetic, other_arithmetic(sign)),
        "&&" => (Operator::Logical, vec![("||", Default)]),
        "||" => (Operator::Logical, vec![("&&", Default)]),
        "&" => (Operator::Bitwise, vec![("|", Default), ("^", Stronger)]),
        "|" => (Operator::Bitwise, vec![("&", Default), ("^", Stronger)]),
        "^" => (Operator::Bitwise, vec![("&", Default), ("|", Stronger)]),
        "<<" => (Operator::Bitwise, vec![(">>", Default)]),
        ">>" | ">>>" => (Operator::Bitwise, vec![("<<", Default)]),
        _ => (Operator::Relational, other_comparisons(sign).to_vec()),
    }
}

/// The first of the signs that bind as tightly as `sign`.
pub fn binding(sign: &str) -> &str {
    match sign {
        "/" | "//" | "%" => "*",
        "-" => "+",
        ">>" | ">>>" => "<<",
        "<=" | ">" | ">=" => "<",
        "!=" => "==",
        _ => sign,
    }
}

const SETS: [(&str, Strength); 3] =
    [("default", Strength::Default), ("stronger", Strength::Stronger), ("all", Strength::All)];

/// The operators that a command uses, and how many of each one's changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection(BTreeMap<Operator, Strength>);

impl Selection {
    pub fn set(strength: Strength) -> Self {
        Self(Operator::ALL.iter().map(|&operator| (operator, strength)).collect())
    }

    /// Reads set names and operator names. `NAME:SET` takes one operator's changes from a set.
    pub fn parse(names: &[String]) -> Result<Self> {
        let set = |name: &str| SETS.iter().find(|(set, _)| *set == name).map(|&(_, strength)| strength);
        let set_names = SETS.map(|(name, _)| name);
        let mut chosen = BTreeMap::new();
        for entry in names {
            let (name, from) = entry.trim().split_once(':').unwrap_or((entry.trim(), "default"));
            let from = set(from).ok_or_else(|| Error::unknown_name("operator set", from, &set_names))?;
            let additions = match (set(name), Operator::named(name)) {
                (Some(strength), _) => Self::set(strength).0,
                (None, Some(operator)) => BTreeMap::from([(operator, from)]),
                (None, None) => {
                    let operators = Operator::ALL.iter().map(|operator| operator.name());
                    let known: Vec<&str> = set_names.into_iter().chain(operators).collect();
                    return Err(Error::unknown_name("operator", name, &known));
                }
            };
            for (operator, strength) in additions {
                let held = chosen.entry(operator).or_insert(strength);
                *held = strength.max(*held);
            }
        }
        Ok(Self(chosen))
    }

    pub fn includes(&self, operator: Operator, strength: Strength) -> bool {
        self.0.get(&operator).is_some_and(|&chosen| strength <= chosen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(names: &[&str]) -> Result<Selection> {
        Selection::parse(&names.iter().map(|name| name.to_string()).collect::<Vec<_>>())
    }

    #[test]
    fn a_set_can_be_widened_for_one_operator() {
        let selection = parse(&["arithmetic:stronger", "default"]).unwrap();
        assert!(selection.includes(Operator::Arithmetic, Strength::Stronger));
        assert!(!selection.includes(Operator::Arithmetic, Strength::All));
        assert!(selection.includes(Operator::Literal, Strength::Default));
        assert!(!selection.includes(Operator::Literal, Strength::Stronger));
    }

    #[test]
    fn a_mistyped_operator_suggests_the_nearest() {
        assert!(parse(&["arithmatic"]).unwrap_err().help.unwrap().starts_with("did you mean `arithmetic`?"));
    }
}
