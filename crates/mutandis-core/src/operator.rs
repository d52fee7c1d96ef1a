//! The catalogue of operators, whose names mean the same in every language, and their sets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    Custom = "custom",
}

impl Operator {
    /// Case and separators do not matter: `CallRemoval` and `call_removal` name `call-removal`.
    pub fn named(name: &str) -> Option<Self> {
        let letters = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        Self::ALL.iter().copied().find(|operator| letters(operator.name()) == letters(name))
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
