//! The tests that check nothing.

use console::style;
use serde::Serialize;

use crate::counted;
use crate::human::plain;

#[derive(Default, Serialize)]
pub struct IdleTests {
    /// How many tests reach a mutant.
    pub reaching: usize,
    pub tests: Vec<IdleTest>,
    pub unjudged: Vec<String>,
}

#[derive(Serialize)]
pub struct IdleTest {
    pub name: String,
    /// How many mutants it reaches.
    pub reached: usize,
}

impl IdleTests {
    pub fn render(&self) -> String {
        let idle = self.tests.iter().map(|test| {
            format!(
                "{} {} reaches {} and catches none",
                style("✗").red(),
                plain(&test.name),
                counted(test.reached, "mutant")
            )
        });
        let unjudged = self.unjudged.iter().map(|name| {
            format!(
                "{} {} is flaky or fails on its own, so it was not judged",
                style("!").magenta(),
                plain(name)
            )
        });
        let result = format!(
            "Tests that reach a mutant: {}. Of those, {} caught none.",
            self.reaching,
            self.tests.len()
        );
        let hint = "A command such as `make test` counts as one test. To judge its cases, give the program as --test-command.";
        idle.chain(unjudged)
            .chain([result])
            .chain((self.reaching == 1).then(|| hint.to_owned()))
            .collect::<Vec<_>>()
            .join("\n")
    }
}
