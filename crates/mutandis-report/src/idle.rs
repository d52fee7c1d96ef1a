//! The tests that check nothing.

use console::style;
use mutandis_core::idle::IdleTests;

use crate::counted;
use crate::human::plain;

pub fn render(found: &IdleTests) -> String {
    let idle = found.tests.iter().map(|test| {
        format!(
            "{} {} reaches {} and catches none",
            style("✗").red(),
            plain(&test.name),
            counted(test.reached, "mutant")
        )
    });
    let unjudged = found.unjudged.iter().map(|name| {
        format!("{} {} is flaky or fails on its own, so it was not judged", style("!").magenta(), plain(name))
    });
    let result = format!(
        "Tests that reach a mutant: {}. Of those, {} caught none.",
        found.reaching,
        found.tests.len()
    );
    let hint = "A command such as `make test` counts as one test. To judge its cases, give the program as --test-command.";
    idle.chain(unjudged)
        .chain([result])
        .chain((found.reaching == 1).then(|| hint.to_owned()))
        .collect::<Vec<_>>()
        .join("\n")
}
