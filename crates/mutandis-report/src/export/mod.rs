//! The reports that `--report` names, one module each.

mod badge;
mod csv;
mod github;
mod gitlab;
mod highlight;
pub mod html;
mod markdown;
mod pit;
pub mod poodle;
mod sarif;
mod stryker;
mod subject;

use std::io::Write;
use std::path::Path;

use mutandis_core::Result;
use mutandis_core::ownership::OwnedFiles;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::subject::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Export {
    Html,
    Stryker,
    PitXml,
    Sarif,
    Github,
    Gitlab,
    Markdown,
    Csv,
    Badge,
    /// report.json, which is always written.
    #[serde(alias = "summary", alias = "not_found")]
    Json,
}

type Render = fn(&Subject, &mut dyn Write) -> std::io::Result<()>;

const FILES: [(Export, &str, Render); 8] = [
    (Export::Html, "report.html", html::write),
    (Export::Stryker, "stryker.json", stryker::write),
    (Export::PitXml, "mutations.xml", pit::write),
    (Export::Sarif, "report.sarif", sarif::write),
    (Export::Gitlab, "gitlab.json", gitlab::write),
    (Export::Markdown, "report.md", markdown::write),
    (Export::Csv, "report.csv", csv::write),
    (Export::Badge, "badge.svg", badge::write),
];

pub fn files() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|&(_, name, _)| name)
}

impl Export {
    pub fn file(self) -> Option<&'static str> {
        FILES.iter().find(|own| own.0 == self).map(|own| own.1)
    }

    /// `log` is the job's output.
    pub fn write(self, subject: &Subject, output: &Path, log: &mut dyn Write) -> Result<()> {
        match FILES.iter().find(|own| own.0 == self) {
            Some((_, name, render)) => {
                OwnedFiles::of(output).save(&output.join(name), |to| render(subject, to))
            }
            None if self == Self::Github => github::announce(subject, log),
            None => Ok(()),
        }
    }
}

/// The template's name says how it escapes text.
fn fill(name: &str, template: &str, context: minijinja::Value, to: &mut dyn Write) -> std::io::Result<()> {
    let mut templates = minijinja::Environment::new();
    templates.add_template(name, template).map_err(std::io::Error::other)?;
    let filled = templates.get_template(name).and_then(|own| own.render_captured_to(context, to).map(drop));
    filled.map_err(std::io::Error::other)
}
