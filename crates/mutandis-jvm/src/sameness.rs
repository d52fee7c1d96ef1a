//! How the trace tells that a mutant would have changed nothing at a hit of its site.
//!
//! The original's own values pass through `Changes.java`, and no part of the mutant runs. The text that is added reads
//! the same in Java and in Kotlin.

use std::ops::Range;

use crate::woven::Wrap;

const CHANGES: &str = "__mutandis.Changes";
/// Around the operand's own switches, and inside those of the whole expression.
const OPERAND_RANK: u8 = 2;
const INNERMOST_RANK: u8 = 6;

/// When the mutant does just what the original does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sameness {
    /// Both evaluate these operands, which give the same result under either sign.
    Operands { first: Range<usize>, second: Range<usize>, signs: Signs },
    /// The same, where one operand of a comparison is this whole number. A call around it would fix its type.
    Against { operand: Range<usize>, literal: String },
    /// This expression has this value. The mutant then skips only code without effects, if the guards hold.
    Value { of: Range<usize>, is: Value, guards: Vec<Guard> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signs {
    /// As when `<` becomes `<=`.
    Boundary,
    Arithmetic(char, char),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Truth(bool),
    /// Only for an `int`, a `long`, a `float` or a `double`.
    Zero,
    Null,
    NotNull,
}

/// What a variable must hold at run time, so that using it runs none of the project's or its libraries' code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guard {
    Scalar(String),
    Container(String),
}

impl Signs {
    /// There are none where the two signs hardly ever agree.
    pub fn of(old: &str, new: &str) -> Option<Self> {
        let arithmetic = |sign: &str| sign.parse().ok().filter(|&sign| "+-*/%&|^".contains(sign));
        match (old, new) {
            ("<", "<=") | ("<=", "<") | (">", ">=") | (">=", ">") => Some(Self::Boundary),
            _ => Some(Self::Arithmetic(arithmetic(old)?, arithmetic(new)?)),
        }
    }

    fn arguments(self) -> String {
        match self {
            Self::Boundary => "'<', '<'".into(),
            Self::Arithmetic(old, new) => format!("'{old}', '{new}'"),
        }
    }
}

impl Sameness {
    /// For a value that both the original and the mutant evaluate.
    pub fn when(of: Range<usize>, is: Value) -> Self {
        Self::Value { of, is, guards: Vec::new() }
    }

    /// For `&&` or `||` and its opposite, which skips the right operand wherever the original evaluates it.
    pub fn of_logic(whole: Range<usize>, sign: &str, guards: Vec<Guard>) -> Self {
        Self::Value { of: whole, is: Value::Truth(sign == "&&"), guards }
    }

    pub fn wraps(&self, site: usize) -> Vec<Wrap> {
        let wrap = |host: &Range<usize>, rank, prefix: &str, suffix: &str| Wrap {
            rank,
            ..Wrap::plain(host.clone(), prefix, suffix)
        };
        let second = |operand, site: &str, signs: Signs| {
            wrap(
                operand,
                OPERAND_RANK,
                &format!("{CHANGES}.second({site}, "),
                &format!(", {})", signs.arguments()),
            )
        };
        match self {
            Self::Operands { first, second: other, signs } => vec![
                wrap(first, OPERAND_RANK, &format!("{CHANGES}.first({site}, "), ")"),
                second(other, &site.to_string(), *signs),
            ],
            Self::Against { operand, literal } => {
                vec![second(operand, &format!("{CHANGES}.against({site}, {literal})"), Signs::Boundary)]
            }
            Self::Value { of, is, guards } => {
                let guards = guards.iter().map(|guard| match guard {
                    Guard::Scalar(name) => format!(" && {CHANGES}.isScalar({name})"),
                    Guard::Container(name) => format!(" && {CHANGES}.isContainer({name})"),
                });
                let watched = format!("{CHANGES}.isWatched({site}){}", String::from_iter(guards));
                let same = format!("({watched} && {CHANGES}.same({site}))");
                let call = |method| (format!("{CHANGES}.{method}({site}, "), format!(", {watched})"));
                let (prefix, suffix) = match is {
                    Value::Truth(false) => ("((".into(), format!(") || {same})")),
                    Value::Truth(true) => ("((".into(), format!(") && !{same})")),
                    Value::Zero => call("sameIfZero"),
                    Value::Null => call("sameIfNull"),
                    Value::NotNull => call("sameUnlessNull"),
                };
                vec![wrap(of, INNERMOST_RANK, &prefix, &suffix)]
            }
        }
    }
}
