//! The result of a run, in the shape of `report.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::backend::TestFilter;
use crate::ignores::Ignore;
use crate::shard::Shard;
use crate::source::{Skipped, StoredSource};
use crate::{Judgement, Mutant, MutantId, SourceFile, Verdict, secrets};

pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "report.json")]
pub struct Report {
    pub schema: u32,
    pub summary: Summary,
    pub run: Run,
    pub mutants: Vec<Judged>,
    pub skipped: Vec<Skipped>,
    pub flaky_tests: Vec<String>,
    /// The BLAKE3 hash of each mutated file, which tells whether the offsets still hold.
    pub files: BTreeMap<String, String>,
    /// Those whose mutants are gone.
    #[serde(default)]
    pub stale_ignores: Vec<Ignore>,
    #[serde(default)]
    pub previous: Option<Previous>,
    /// Absent if there was no earlier report of the same suite.
    #[serde(default)]
    pub news: Option<News>,
    /// Files that have changed, and of which only some lines have been judged since.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub partly_judged: BTreeSet<String>,
    /// Only in the report of a shard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The mutated files as they were, which are saved beside the report.
    #[serde(skip)]
    pub sources: Vec<SourceFile>,
}

/// What `merge` needs to know of a shard.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    #[schemars(with = "String")]
    pub shard: Shard,
    /// Hashes that all shards of one run share, each by what it is of.
    pub common: BTreeMap<String, String>,
    /// Each mutant's place among all of the run's.
    pub positions: Vec<usize>,
    /// The mutated files, so that `merge` needs no checkout.
    #[schemars(with = "Vec<StoredSource>")]
    pub sources: Vec<SourceFile>,
}

/// The changes that a run was limited to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Since {
    #[serde(rename = "ref")]
    pub name: String,
    /// The merge base.
    pub commit: String,
}

impl Report {
    /// The sources and the mutants stay as they are, since they are the project's own text.
    pub fn mask_secrets(&mut self) {
        self.mutants.iter_mut().for_each(|judged| judged.judgement.mask_secrets());
        let Run { build_command, test_command, fallback, base_failure, .. } = &mut self.run;
        let reasons =
            self.skipped.iter_mut().map(|skipped| &mut skipped.reason).chain(fallback).chain(base_failure);
        secrets::mask_names(reasons.chain(build_command).chain(test_command).chain(&mut self.flaky_tests));
    }

    /// The mutants that have a part in the summary.
    pub fn counted(&self) -> impl Iterator<Item = &Judged> {
        self.mutants.iter().filter(|judged| judged.judgement.counts())
    }

    /// How many mutants the tests of the merge base noticed, and those of the branch do not.
    pub fn lost(&self) -> usize {
        self.mutants.iter().filter(|judged| judged.judgement.is_lost()).count()
    }

    /// Counts the verdicts, and says whether the run has passed. A shard has no threshold. A lost mutant fails a run
    /// whatever the score is, unless the threshold is zero.
    pub fn conclude(&mut self, threshold: f64) {
        let judgements = || self.counted().map(|judged| &judged.judgement);
        let reused = judgements().filter(|own| own.reused).count();
        self.summary = Summary { reused, ..Summary::of(judgements().map(|own| own.verdict)) };
        let needs_no_score = self.part.is_some() || self.run.since.is_some() && self.summary.score.is_none();
        self.run.threshold = threshold;
        self.run.passed = self.summary.error == 0
            && !self.run.partial
            && (needs_no_score || self.summary.reaches(threshold))
            && (self.lost() == 0 || threshold == 0.0 || self.part.is_some());
    }
}

/// The last run that had the same settings.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Previous {
    /// In seconds since 1970.
    pub time: u64,
    pub score: f64,
    /// This run's score, less that one's.
    pub change: f64,
    pub code_changed: bool,
}

/// How the verdicts differ from those of the report that this one has replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct News {
    /// The tests did not notice these mutants, and now do.
    pub fixed: Vec<MutantId>,
    /// The tests do not notice these. They did before, or the code is new.
    pub new: Vec<MutantId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Judged {
    #[serde(flatten)]
    pub mutant: Mutant,
    #[serde(flatten)]
    pub judgement: Judgement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Fast,
    Reference,
}

/// What a would-be miss must pass before it is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confirm {
    Suite,
    Covering,
}

/// How the verdicts were reached.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub engine: Engine,
    /// Why the reference engine stood in for the fast one.
    pub fallback: Option<String>,
    pub confirm: Confirm,
    pub threshold: f64,
    pub passed: bool,
    pub seconds: f64,
    /// For how long the fast engine's workers on this machine ran tests, added up.
    pub test_seconds: f64,
    pub build_command: Option<String>,
    pub test_command: Option<String>,
    /// The interpreter, if the user named one.
    #[serde(default)]
    pub python: Option<PathBuf>,
    #[serde(default)]
    pub test_filter: TestFilter,
    #[serde(default)]
    pub since: Option<Since>,
    /// Under `--since`: the unnoticed mutants on other lines that the merge base did not notice either. They are left out.
    #[serde(default)]
    pub old_gaps: usize,
    /// Why the merge base could not say which of them it noticed. All then count as old.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_failure: Option<String>,
    /// The run was stopped before it had judged every mutant.
    #[serde(default)]
    pub partial: bool,
    /// How many of the mutants that it had found by then are left out.
    #[serde(default)]
    pub unjudged: usize,
    /// A hash of what chooses the mutants and the tests. Runs that share it can be compared.
    #[serde(default)]
    pub settings: String,
    /// A hash of all that decided which mutants there are. Empty if that is not known.
    #[serde(default)]
    pub inputs: String,
}

impl Run {
    /// Whether the verdicts of both runs are about the same tests.
    pub fn has_the_suite_of(&self, other: &Self) -> bool {
        (&self.build_command, &self.test_command, &self.test_filter)
            == (&other.build_command, &other.test_command, &other.test_filter)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub caught: usize,
    pub timeout: usize,
    pub missed: usize,
    pub uncovered: usize,
    pub unviable: usize,
    pub ignored: usize,
    pub error: usize,
    pub reused: usize,
    /// A percentage to one decimal place. Absent when no mutant counts toward it.
    pub score: Option<f64>,
    pub coverage_display: String,
}

impl Summary {
    pub fn of(verdicts: impl IntoIterator<Item = Verdict>) -> Self {
        let mut summary = Self::default();
        for verdict in verdicts {
            *match verdict {
                Verdict::Caught => &mut summary.caught,
                Verdict::Timeout => &mut summary.timeout,
                Verdict::Missed => &mut summary.missed,
                Verdict::Uncovered => &mut summary.uncovered,
                Verdict::Unviable => &mut summary.unviable,
                Verdict::Ignored => &mut summary.ignored,
                Verdict::Error => &mut summary.error,
            } += 1;
        }
        // Rounding never turns a run with a miss into a perfect one.
        let highest = if summary.noticed() == summary.scored() { 100.0 } else { 99.9 };
        summary.score = summary.exact_score().map(|exact| ((exact * 10.0).round() / 10.0).min(highest));
        summary.coverage_display = summary.score.map_or("n/a".to_owned(), |score| format!("{score:.1}%"));
        summary
    }

    pub fn noticed(&self) -> usize {
        self.caught + self.timeout
    }

    pub fn scored(&self) -> usize {
        self.noticed() + self.missed + self.uncovered
    }

    fn exact_score(&self) -> Option<f64> {
        (self.scored() > 0).then(|| 100.0 * self.noticed() as f64 / self.scored() as f64)
    }

    /// The score as shown is the one that is compared, so the output never contradicts itself.
    pub fn reaches(&self, threshold: f64) -> bool {
        self.score.is_some_and(|score| score >= threshold)
    }
}

pub fn fingerprint(source: &SourceFile) -> String {
    blake3::hash(&source.encode(&source.text)).to_hex().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Verdict::*;

    #[test]
    fn only_tried_and_uncovered_mutants_count_toward_the_score() {
        let summary = Summary::of([Caught, Timeout, Uncovered, Unviable, Ignored, Error]);
        assert_eq!((summary.score, summary.coverage_display.as_str()), (Some(66.7), "66.7%"));
    }

    #[test]
    fn one_miss_in_thousands_fails_a_threshold_of_100() {
        let summary = Summary::of(std::iter::repeat_n(Caught, 9999).chain([Missed]));
        assert_eq!(summary.score, Some(99.9));
        assert!(!summary.reaches(100.0));
    }

    #[test]
    fn nothing_to_score_reaches_no_threshold() {
        assert!(!Summary::of([Unviable]).reaches(0.0));
    }
}
