//! `exception`: a `throw` throws a type that is not the original or a subtype of it.

use mutandis_core::Operator;

use crate::kotlin::candidate::Candidate;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;

const GENERAL: &[&str] = &["Exception", "RuntimeException"];

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let thrown = node.is("jump_expression").then(|| node.after("throw"))??;
    let call = thrown.call()?;
    let name = call.name.text();
    if !name.starts_with(char::is_uppercase) || name == "Throwable" {
        return None;
    }
    let new = if GENERAL.contains(&name) { "Error" } else { "RuntimeException" };
    let keeps_message = call.lambda.is_none()
        && call.receiver.is_none()
        && matches!(call.arguments[..], [message] if message.is("string_literal") && message.previous_sibling().is_none());
    let candidate = if keeps_message {
        Candidate::new(Operator::Exception, thrown, call.name, [new])
    } else {
        Candidate::new(Operator::Exception, thrown, thrown, [new, "()"])
    };
    Some(vec![candidate.says(format!("{name} becomes {new}"))])
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_plain_message_is_kept_and_other_arguments_go() {
        assert_in_body(
            "if (x) throw IllegalStateException(\"no\")\nif (y) throw Refused(a, b)\nif (z) throw Exception()\nthrow cause",
            "exception",
            &[
                "if (x) throw RuntimeException(\"no\")",
                "if (y) throw RuntimeException()",
                "if (z) throw Error()",
            ],
        );
    }
}
