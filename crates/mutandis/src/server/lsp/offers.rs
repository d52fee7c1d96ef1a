//! What the editor shows for a miss: its evidence, and the actions that deal with it.

use mutandis_core::report::Judged;
use mutandis_report::human;
use serde_json::{Value, json};

use super::documents::{Span, diagnostic};

pub const ADD_TEST: &str = "mutandis.addTest";
pub const IGNORE: &str = "mutandis.ignore";
/// The protocol has no way to ask the user for a text.
const REASONS: [&str; 2] = ["the change makes no difference", "the difference is not worth a test"];
const SHOWN_TESTS: usize = 5;

/// `evidence` is what `explain` has printed. Until there is any, this shows what the run has found.
pub fn hover(judged: &Judged, evidence: Option<&String>) -> String {
    let known = || {
        let tests = judged
            .judgement
            .covered_by
            .iter()
            .take(SHOWN_TESTS)
            .map(|test| format!("\n  = reached by: {test}"));
        let (sentence, id) = (human::sentence(judged), &judged.mutant.id);
        format!(
            "{sentence}  {id}{}\n\nMutandis is looking for evidence and a test. Hover again later.",
            String::from_iter(tests)
        )
    };
    // The project's own text must not be able to end the block.
    let text = evidence.cloned().unwrap_or_else(known);
    let fence = "`".repeat(text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

pub fn actions(miss @ (_, judged): (Span, &Judged)) -> Vec<Value> {
    let (id, change) = (&judged.mutant.id, human::change(&judged.mutant));
    let action = |title: String, command: &str, arguments: Value| {
        let command = json!({"title": title, "command": command, "arguments": arguments});
        json!({"title": title, "kind": "quickfix", "diagnostics": [diagnostic(miss)], "command": command})
    };
    let ignores =
        REASONS.map(|reason| action(format!("Ignore that {change}: {reason}"), IGNORE, json!([id, reason])));
    [action(format!("Add a test that fails when {change}"), ADD_TEST, json!([id]))]
        .into_iter()
        .chain(ignores)
        .collect()
}
