//! Asking the project's interpreter whether each mutant compiles. It works on that while the tests are traced.

use std::sync::LazyLock;

use mutandis_core::process::{Channel, Received, gist};
use mutandis_core::worker::Compiled;
use mutandis_core::{Error, Result};

use crate::environment::Environment;

/// A snippet, the same with a mutant, and the first lines of its functions.
pub type Question = [String; 3];

#[derive(Clone, Copy)]
pub struct Answer {
    pub compiled: Compiled,
    /// Whether the mutated functions close over the same names as the original ones.
    pub fits_closures: bool,
}

/// Its first use waits for them.
pub type Answers = LazyLock<Result<Vec<Answer>>, Box<dyn FnOnce() -> Result<Vec<Answer>> + Send>>;

pub fn ask(environment: &Environment, questions: Vec<Question>) -> Result<Answers> {
    let checker = Channel::open(&environment.command("check"))?;
    let asking = std::thread::spawn(move || answers(checker, &questions));
    Ok(LazyLock::new(Box::new(|| asking.join().expect("asking does not panic"))))
}

fn answers(mut checker: Channel, questions: &[Question]) -> Result<Vec<Answer>> {
    for [original, mutated, lines] in questions {
        [["original", original], ["mutated", mutated], ["lines", lines], ["go", ""]]
            .into_iter()
            .for_each(|line| checker.send(line));
    }
    let mut answers = Vec::with_capacity(questions.len());
    while answers.len() < questions.len() {
        let Received::Message(answer) = checker.receive(None)? else {
            let output = gist(&checker.close());
            return Err(Error::unsupported(format!("Python stopped while compiling the mutants: {output}")));
        };
        let compiled = match answer[0].as_str() {
            "unviable" => Compiled::Unviable,
            "unknown" => Compiled::NeedsFullBuild,
            _ => Compiled::Ready,
        };
        answers.push(Answer { compiled, fits_closures: answer == ["swappable"] });
    }
    Ok(answers)
}
