//! Keeping a switch out of a format that the compiler acts on.
//!
//! Even without optimisation, gcc turns `printf("%s\n", text)` into `puts(text)`. Only that crashes on a null pointer, which
//! many mutants give. So the switch of such a format goes around the whole statement, and the original stays as it is.

use crate::candidate::{Candidate, Shape};

const ONLY_A_STRING: &[&str] = &[r#""%s""#, r#""%s\n""#];

/// If the candidate edits such a format, the same edit as a change of its statement.
pub fn around_its_call<'t>(edit: &Candidate<'t>) -> Option<Candidate<'t>> {
    let (format, unit) = (edit.host, edit.host.tree.unit);
    let call = format.enclosed().parent().filter(|_| ONLY_A_STRING.contains(&format.word(0)))?;
    let statement = call.converted();
    (call.callee()?.contains("printf") && statement.is_statement() && unit.spelling(call.end()) == ";").then(
        || {
            let [before, after] =
                [call.start()..format.start(), format.end()..call.end()].map(|tokens| unit.joined(tokens));
            Candidate {
                host: statement,
                shape: Shape::Statement,
                arm: [before, edit.arm.clone(), after].join(&b' '),
                ..edit.clone()
            }
        },
    )
}
