//! What a test can call, as agents announce it.

use std::collections::HashMap;

use super::value::{Fields, Value};

#[derive(Clone, Debug)]
pub struct Signature {
    pub callee: String,
    /// The function's own name, or for a constructor its class's.
    pub name: String,
    /// Where it is declared.
    pub home: String,
    /// The kind that it is declared to return.
    pub result: String,
    /// Only the back end reads it.
    pub note: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// Empty for a receiver.
    pub name: String,
    /// Empty if any kind will do.
    pub kind: String,
    pub examples: Vec<Value>,
}

impl Signature {
    fn read(fields: &mut Fields) -> Option<Self> {
        let [callee, name, home, result, note] = std::array::from_fn(|_| fields.next().cloned());
        let mut parameters = Vec::new();
        while let Some(name) = fields.next().cloned() {
            let (kind, count) = (fields.next()?.clone(), fields.next()?);
            parameters.push(Parameter { name, kind, examples: Value::read_some(count, fields)? });
        }
        Some(Self { callee: callee?, name: name?, home: home?, result: result?, note: note?, parameters })
    }

    pub fn has_receiver(&self) -> bool {
        self.parameters.first().is_some_and(|first| first.name.is_empty())
    }
}

/// All that a test can call.
#[derive(Clone, Default)]
pub struct Catalogue {
    pub signatures: Vec<Signature>,
    indices: HashMap<String, usize>,
    supertypes: HashMap<String, Vec<String>>,
}

impl Catalogue {
    pub fn add(&mut self, signature: Signature) {
        self.indices.entry(signature.callee.clone()).or_insert_with(|| {
            self.signatures.push(signature);
            self.signatures.len() - 1
        });
    }

    /// Takes `kind name supertype...`, and `signature callee name home result note`, in which each
    /// parameter then has a name, a kind, a count, and that many examples. It ignores other messages.
    pub fn hear(&mut self, message: &[String]) {
        match message {
            [word, kind, supertypes @ ..] if word == "kind" => {
                self.supertypes.insert(kind.clone(), supertypes.to_vec());
            }
            [word, fields @ ..] if word == "signature" => {
                Signature::read(&mut fields.iter()).into_iter().for_each(|signature| self.add(signature))
            }
            _ => {}
        }
    }

    pub fn get(&self, callee: &str) -> Option<&Signature> {
        self.indices.get(callee).map(|&index| &self.signatures[index])
    }

    pub fn fits(&self, kind: &str, wanted: &str) -> bool {
        kind == wanted || self.supertypes.get(kind).is_some_and(|all| all.iter().any(|own| own == wanted))
    }
}
