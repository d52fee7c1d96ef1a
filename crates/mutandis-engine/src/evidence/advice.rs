//! What an explanation says in words.

use mutandis_core::evidence::call::{Call, Check, Effect};
use mutandis_core::evidence::catalogue::Catalogue;
use mutandis_core::evidence::lab::Lab;
use mutandis_core::evidence::value::{Form, Value};
use mutandis_core::evidence::{Diagnosis, Explanation};
use mutandis_core::mutant::excerpt;

pub fn tell(lab: &dyn Lab, effect: &Effect) -> String {
    match effect {
        Effect::Returned(Value { form: Form::Object, .. }) => "returns an object".into(),
        Effect::Returned(value) => format!("returns {}", excerpt(&lab.show(value))),
        Effect::Ended => "returns".into(),
        Effect::Threw { kind, message, .. } => {
            let class = lab.show(&Value::new("", Form::Named(kind.clone())));
            if message.is_empty() {
                format!("throws {class}")
            } else {
                format!("throws {class} ({})", excerpt(message))
            }
        }
        Effect::Warned { message, .. } => format!("warns ({})", excerpt(message)),
        Effect::Crashed | Effect::Invalid => "crashes".into(),
    }
}

/// Such as `Cart(), then add(5, 2)`.
fn describe(lab: &dyn Lab, check: &Check, catalogue: &Catalogue) -> String {
    let describe = |call: &Call| {
        let signature = catalogue.get(&call.callee)?;
        let given = call
            .arguments
            .iter()
            .skip(signature.has_receiver().into())
            .filter(|own| own.form != Form::Omitted);
        let show = |value: &Value| match value.parts().iter().any(|part| matches!(part.form, Form::Made(_))) {
            true => "…".to_owned(),
            false => excerpt(&lab.show(value)),
        };
        Some(format!("{}({})", signature.name, given.map(show).collect::<Vec<_>>().join(", ")))
    };
    check.calls.iter().filter_map(describe).collect::<Vec<_>>().join(", then ")
}

pub fn unproven(lab: &dyn Lab, check: &Check, catalogue: &Catalogue) -> String {
    let (calls, today, mutated) =
        (describe(lab, check, catalogue), tell(lab, &check.today), tell(lab, &check.mutated));
    format!(
        "A test that calls {calls} and checks that it {today}; with the mutant it {mutated}. \
         Mutandis could not write one that works in this project's test files."
    )
}

/// What a person must supply.
pub fn needed(explanation: &Explanation) -> String {
    let Explanation { mutant, difference, .. } = explanation;
    let place = format!("line {} of {}", mutant.line, mutant.file);
    match (explanation.diagnosis, difference) {
        (Diagnosis::Unreached, _) => {
            format!("A test whose input makes {place} run, and that checks the outcome.")
        }
        (Diagnosis::SameValue, _) => format!(
            "An input for which the value at {place} is not the same when {}. If there is none, ignore the mutant.",
            mutant.description
        ),
        (_, Some(difference)) => format!(
            "An assertion{} on something that depends on this value being {}, and not {}. \
             If nothing does, ignore the mutant.",
            if difference.test.is_empty() { String::new() } else { format!(" in {}", difference.test) },
            difference.today,
            difference.mutated
        ),
        _ => format!("An assertion on something that changes when {}.", mutant.description),
    }
}
