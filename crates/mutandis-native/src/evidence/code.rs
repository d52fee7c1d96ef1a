//! Calls of C and C++ functions: for the search, for the replayer, and as code.

use mutandis_core::evidence::call::Call;
use mutandis_core::evidence::catalogue::{Parameter, Signature};
use mutandis_core::evidence::draft::quoted;
use mutandis_core::evidence::value::{Form, Value};

use super::facts::{Function, Scalar, Sort};

/// A callee is the function's number.
pub fn signature(number: usize, function: &Function) -> Signature {
    let parameter = |(name, Scalar { kind, sort }): &(String, Scalar)| {
        let (kind, forms) = match sort {
            Sort::Text => ("text", vec![Form::Text("a".into()), Form::Null]),
            Sort::String => ("text", vec![Form::Text("a".into())]),
            Sort::Boolean => (kind.as_str(), vec![Form::Boolean(true), Form::Boolean(false)]),
            _ if kind == "char" => ("char", vec![Form::Character('a')]),
            Sort::Real => (kind.as_str(), vec![Form::Float(1.5)]),
            Sort::Enumeration(all) => {
                (kind.as_str(), all.iter().map(|own| Form::Integer(own.1.into())).collect())
            }
            _ => (kind.as_str(), vec![Form::Integer(0), Form::Integer(1)]),
        };
        Parameter {
            name: format!("{kind} {name}"),
            kind: kind.into(),
            examples: forms.into_iter().map(|form| Value::new(kind, form)).collect(),
        }
    };
    Signature {
        callee: number.to_string(),
        name: function.name.rsplit("::").next().unwrap_or_default().into(),
        home: function.file.clone(),
        result: String::new(),
        note: String::new(),
        parameters: function.parameters.iter().map(parameter).collect(),
    }
}

/// A string's letters are its bytes.
fn bytes(text: &str) -> impl Iterator<Item = u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?'))
}

/// Absent if an argument does not fit its type.
pub fn request(call: &Call, function: &Function) -> Option<String> {
    let argument = |(value, (_, scalar)): (&Value, &(String, Scalar))| match (&value.form, &scalar.sort) {
        (Form::Null, Sort::Text) => Some(" n".to_owned()),
        (Form::Text(own), _) if own.len() <= 500 && !own.contains('\0') => Some(
            " x".chars()
                .chain(bytes(own).flat_map(|byte| [byte >> 4, byte & 15]).map(|half| char::from(b'a' + half)))
                .collect(),
        ),
        (&Form::Character(own), _) => own.is_ascii().then(|| format!(" {}", u32::from(own))),
        (&Form::Boolean(own), _) => Some(format!(" {}", u8::from(own))),
        (Form::Float(own), _) => Some(format!(" {own:?}")),
        (&Form::Integer(own), Sort::Enumeration(all)) => {
            all.iter().any(|named| own == named.1.into()).then(|| format!(" {own}"))
        }
        (&Form::Integer(own), &Sort::Integer { bits, is_signed }) => {
            let range = if is_signed { -(1 << (bits - 1))..1 << (bits - 1) } else { 0..1 << bits };
            range.contains(&own).then(|| format!(" {own}"))
        }
        _ => None,
    };
    Some(
        call.callee.clone()
            + &call.arguments.iter().zip(&function.parameters).map(argument).collect::<Option<String>>()?,
    )
}

pub fn literal(value: &Value, functions: &[Function]) -> String {
    let scalars =
        functions.iter().flat_map(|own| own.parameters.iter().map(|(_, scalar)| scalar).chain([&own.result]));
    let sort = { scalars }.find(|own| own.kind == value.kind).map(|own| &own.sort);
    // `??` would start a trigraph.
    let text = |text: &str, quote| {
        quoted(text, quote, |letter| format!("\\{:03o}", u8::try_from(letter).unwrap_or(b'?')))
            .replace("??", "?\\?")
    };
    match (&value.form, sort) {
        (Form::Boolean(own), _) if value.kind == "bool" => own.to_string(),
        (&Form::Boolean(own), _) => u8::from(own).to_string(),
        (&Form::Integer(own), Some(Sort::Enumeration(all))) => all
            .iter()
            .find(|named| own == named.1.into())
            .map_or(format!("({}){own}", value.kind), |named| named.0.clone()),
        (&Form::Integer(own @ 32..127), _) if value.kind == "char" => {
            text(&char::from(own as u8).to_string(), '\'')
        }
        (&Form::Integer(own), _) if own == i64::MIN.into() => format!("({}L - 1)", own + 1),
        (Form::Integer(own), Some(Sort::Integer { bits: 32.., is_signed })) => {
            format!(
                "{own}{}{}",
                if *is_signed { "" } else { "U" },
                "L".repeat(value.kind.matches("long").count())
            )
        }
        (Form::Integer(own), _) => own.to_string(),
        (&Form::Float(own), _) if value.kind == "float" => format!("{:?}f", own as f32),
        (Form::Float(own), _) => format!("{own:?}"),
        (Form::Character(own), _) => text(&own.to_string(), '\''),
        (Form::Text(own), _) => text(own, '"'),
        (Form::Named(own), _) => own.clone(),
        _ => "NULL".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_sent_only_if_its_type_holds_it() {
        let byte = Scalar { kind: "signed char".into(), sort: Sort::Integer { bits: 8, is_signed: true } };
        let function = Function {
            file: String::new(),
            name: "f".into(),
            opening: None,
            parameters: vec![("a".into(), byte.clone())],
            result: byte,
        };
        let call = |own| Call {
            callee: "0".into(),
            arguments: vec![Value::new("", Form::Integer(own))],
            made: None,
        };
        assert_eq!(
            [-129, -128, 127, 128].map(|own| request(&call(own), &function).is_some()),
            [false, true, true, false]
        );
    }
}
