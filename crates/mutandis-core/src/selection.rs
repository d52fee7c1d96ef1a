//! Choosing operators by name: ours, and those that Mutant Kraken and Poodle use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Error, Operator, Result, Strength};

/// Some of Poodle's mutators are only a part of one of our operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Variety {
    Plain,
    Number,
    Text,
    Lambda,
}

impl Variety {
    const ALL: [Self; 4] = [Self::Plain, Self::Number, Self::Text, Self::Lambda];

    /// `before` is the text up to `original`.
    pub fn of(operator: Operator, before: &str, original: &str) -> Self {
        match operator {
            Operator::Literal if original.ends_with(['"', '\'']) => Self::Text,
            Operator::Literal if original.contains(|letter: char| letter.is_ascii_digit()) => Self::Number,
            Operator::ReturnValue if before.trim_end().ends_with(':') => Self::Lambda,
            _ => Self::Plain,
        }
    }
}

pub type Kind = (Operator, Variety);

/// Each with our operators, and the one variety that it is limited to.
const FOREIGN: &[(&str, &[Operator], Option<Variety>)] = {
    use Operator::*;
    &[
        ("BinOp", &[Arithmetic, Bitwise], None),
        ("AugAssign", &[Assignment], None),
        ("UnaryOp", &[UnaryRemoval, UnaryReplacement], None),
        ("Compare", &[Relational, Logical], None),
        ("Keyword", &[Literal, LoopControl], Some(Variety::Plain)),
        ("Number", &[Literal], Some(Variety::Number)),
        ("String", &[Literal], Some(Variety::Text)),
        ("FuncCall", &[CallResult, CallRemoval], None),
        ("DictArray", &[Subscript], None),
        ("Lambda", &[ReturnValue], Some(Variety::Lambda)),
        ("Return", &[ReturnValue], Some(Variety::Plain)),
        ("Decorator", &[DecoratorRemoval], None),
        ("ArithmeticReplacementOperator", &[Arithmetic], None),
        ("RelationalReplacementOperator", &[Relational], None),
        ("AssignmentReplacementOperator", &[Assignment], None),
        ("LogicalReplacementOperator", &[Logical], None),
        ("UnaryRemovalOperator", &[UnaryRemoval], None),
        ("UnaryReplacementOperator", &[UnaryReplacement], None),
        ("NotNullAssertionOperator", &[NotNullAssertion], None),
        ("ElvisRemoveOperator", &[ElvisRemoval], None),
        ("ElvisLiteralChangeOperator", &[ElvisLiteral], None),
        ("LiteralChangeOperator", &[Literal], None),
        ("ExceptionChangeOperator", &[Exception], None),
        ("WhenRemoveBranchOperator", &[BranchRemoval], None),
        ("RemoveLabelOperator", &[LabelRemoval], None),
        ("FunctionalBinaryReplacementOperator", &[FirstLast], None),
        ("FunctionalReplacementOperator", &[Functional], None),
    ]
};

const SETS: [(&str, Strength); 3] =
    [("default", Strength::Default), ("stronger", Strength::Stronger), ("all", Strength::All)];

fn kinds(operators: &[Operator], only: Option<Variety>) -> Vec<Kind> {
    let varieties = Variety::ALL.into_iter().filter(|&own| only.is_none_or(|only| only == own));
    varieties.flat_map(|variety| operators.iter().map(move |&operator| (operator, variety))).collect()
}

fn foreign_names(of_kraken: bool) -> Vec<&'static str> {
    FOREIGN.iter().map(|own| own.0).filter(|name| name.ends_with("Operator") == of_kraken).collect()
}

/// What an operator's name stands for. It is empty for any other name.
pub fn named(name: &str) -> Vec<Kind> {
    let is_it =
        |own: &str| [own, own.trim_end_matches("Operator")].iter().any(|own| own.eq_ignore_ascii_case(name));
    match (Operator::named(name), FOREIGN.iter().find(|own| is_it(own.0))) {
        (Some(operator), _) => kinds(&[operator], None),
        (None, foreign) => foreign.map(|&(_, operators, only)| kinds(operators, only)).unwrap_or_default(),
    }
}

pub fn poodles_name(kind: Kind) -> Option<&'static str> {
    foreign_names(false).into_iter().find(|name| named(name).contains(&kind))
}

/// The operators that a command uses, and how many of each one's changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection(BTreeMap<Operator, BTreeMap<Variety, Strength>>);

impl Selection {
    pub fn set(strength: Strength) -> Self {
        let mut selection = Self::default();
        selection.add(kinds(Operator::ALL, None), strength);
        selection
    }

    fn add(&mut self, kinds: Vec<Kind>, strength: Strength) {
        for (operator, variety) in kinds {
            let held = self.0.entry(operator).or_default().entry(variety).or_insert(strength);
            *held = strength.max(*held);
        }
    }

    /// Reads set names and operator names. `NAME:SET` takes one operator's changes from a set, and `-NAME` takes
    /// an operator out of what came before.
    pub fn parse(names: &[String]) -> Result<Self> {
        let set = |name: &str| SETS.iter().find(|(set, _)| *set == name).map(|&(_, strength)| strength);
        let set_names = SETS.map(|(name, _)| name);
        let mut chosen = Self::default();
        for entry in names {
            let (name, from) = entry.trim().split_once(':').unwrap_or((entry.trim(), "default"));
            let from = set(from).ok_or_else(|| Error::unknown_name("operator set", from, &set_names))?;
            let bare = name.strip_prefix('-').unwrap_or(name);
            match (set(name), named(bare)) {
                (Some(strength), _) => chosen.add(kinds(Operator::ALL, None), strength),
                (None, kinds) if kinds.is_empty() => {
                    let operators = Operator::ALL.iter().map(|operator| operator.name());
                    let ours: Vec<&str> = set_names.into_iter().chain(operators).collect();
                    let [poodles, krakens] = [false, true].map(foreign_names);
                    let distance = |names: &&Vec<&str>| {
                        names.iter().map(|own| strsim::damerau_levenshtein(own, bare)).min()
                    };
                    return Err(Error::unknown_name(
                        "operator",
                        bare,
                        [&ours, &poodles, &krakens].into_iter().min_by_key(distance).unwrap_or(&ours),
                    ));
                }
                (None, kinds) if bare == name => chosen.add(kinds, from),
                (None, kinds) => kinds.into_iter().for_each(|(operator, variety)| {
                    chosen.0.entry(operator).or_default().remove(&variety);
                }),
            }
        }
        Ok(chosen)
    }

    /// Whether it has any variety of the operator's changes of this strength.
    pub fn includes(&self, operator: Operator, strength: Strength) -> bool {
        Variety::ALL.iter().any(|&variety| self.has((operator, variety), strength))
    }

    pub fn has(&self, (operator, variety): Kind, strength: Strength) -> bool {
        self.0.get(&operator).and_then(|own| own.get(&variety)).is_some_and(|&chosen| strength <= chosen)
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
    fn a_part_of_an_operator_can_be_taken_out() {
        let selection = parse(&["default", "-number"]).unwrap();
        let has = |original| {
            selection
                .has((Operator::Literal, Variety::of(Operator::Literal, "", original)), Strength::Default)
        };
        assert_eq!(["1", "0x1f", "'1'", "True"].map(has), [false, false, true, true]);
    }

    #[test]
    fn a_mistyped_operator_suggests_the_nearest_of_its_own_tool() {
        for (name, nearest) in
            [("arithmatic", "arithmetic"), ("BinOps", "BinOp"), ("ElvisRemovOperator", "ElvisRemoveOperator")]
        {
            assert!(
                parse(&[name]).unwrap_err().help.unwrap().starts_with(&format!("did you mean `{nearest}`?"))
            );
        }
    }
}
