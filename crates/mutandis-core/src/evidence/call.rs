//! Calls into the project's code and their effects, in a form that every language shares.

use super::value::{Fields, Form, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Only the back end reads it.
    pub callee: String,
    /// A receiver comes first.
    pub arguments: Vec<Value>,
    /// The kind of object that it returns, if it is known to return one.
    pub made: Option<String>,
}

impl Call {
    /// The numbers of the calls whose results it takes.
    pub fn needs(&self) -> impl Iterator<Item = usize> {
        let parts = self.arguments.iter().flat_map(Value::parts);
        parts.filter_map(|part| if let Form::Made(number) = part.form { Some(number) } else { None })
    }
}

/// What a call did.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Returned(Value),
    /// It has no result.
    Ended,
    Threw {
        kind: String,
        message: String,
        /// The language threw it, and not the code on purpose.
        is_accident: bool,
    },
    /// It succeeded, and gave this warning first.
    Warned {
        kind: String,
        message: String,
    },
    Crashed,
    /// The call could not be made.
    Invalid,
}

impl Effect {
    pub fn read(fields: &mut Fields) -> Option<Self> {
        Some(match fields.next()?.as_str() {
            "returned" => Self::Returned(Value::read(fields)?),
            "ended" => Self::Ended,
            how @ ("threw" | "tripped") => Self::Threw {
                kind: fields.next()?.clone(),
                message: fields.next()?.clone(),
                is_accident: how == "tripped",
            },
            "crashed" => Self::Crashed,
            _ => Self::Invalid,
        })
    }

    pub fn is_success(&self) -> bool {
        matches!(self, Self::Returned(_) | Self::Ended | Self::Warned { .. })
    }
}

/// Calls of which the last does one thing today, and another under the mutant.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub calls: Vec<Call>,
    pub today: Effect,
    pub mutated: Effect,
}

/// What a test must assert of an exception, apart from its class or a superclass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail<'a> {
    Nothing,
    Message(&'a str),
    ExactClass,
}

impl Check {
    pub fn detail(&self) -> Detail<'_> {
        match (&self.today, &self.mutated) {
            (Effect::Threw { message, .. }, Effect::Threw { message: other, .. }) => {
                if message == other {
                    Detail::ExactClass
                } else {
                    Detail::Message(message)
                }
            }
            _ => Detail::Nothing,
        }
    }

    /// How many later calls take the result of the one with this number.
    pub fn uses_of(&self, number: usize) -> usize {
        self.calls.iter().flat_map(Call::needs).filter(|&needed| needed == number).count()
    }

    /// Whether that result reads best written where it is used, with no variable.
    pub fn is_inlined(&self, number: usize) -> bool {
        self.uses_of(number) == 1
            && self.calls[number + 1].needs().any(|needed| needed == number)
            && (number + 2 < self.calls.len()
                || self.today.is_success()
                || self.calls[number].arguments.is_empty())
    }
}
