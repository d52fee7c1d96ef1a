//! What the tests made of a mutant, and how that was found out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Caught,
    Timeout,
    Missed,
    Uncovered,
    Unviable,
    Ignored,
    Error,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Timeout => "timeout",
            Self::Missed => "missed",
            Self::Uncovered => "uncovered",
            Self::Unviable => "unviable",
            Self::Ignored => "ignored",
            Self::Error => "error",
        }
    }

    pub fn is_noticed(self) -> bool {
        matches!(self, Self::Caught | Self::Timeout)
    }

    pub fn is_unnoticed(self) -> bool {
        matches!(self, Self::Missed | Self::Uncovered)
    }

    /// Whether two engines say the same about the suite. The reference engine sees no coverage,
    /// and where one test fails and another hangs, only their order picks `caught` or `timeout`.
    pub fn agrees_with(self, other: Self) -> bool {
        self == other
            || (self.is_noticed() && other.is_noticed())
            || (self.is_unnoticed() && other.is_unnoticed())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// The trace showed that no test reaches the site.
    Trace,
    /// Switched on in a process that had already run tests.
    Warm,
    /// Switched on with the project's code loaded anew.
    Reloaded,
    /// Switched on in a new process.
    Fresh,
    /// Compiled on its own.
    Compiled,
    /// Built and tested by the project's own commands.
    Reference,
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Trace => "trace",
            Self::Warm => "warm",
            Self::Reloaded => "reloaded",
            Self::Fresh => "fresh",
            Self::Compiled => "compiled",
            Self::Reference => "reference",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    pub verdict: Verdict,
    pub caught_by: Option<String>,
    /// Absent for an ignored mutant.
    pub tier: Option<Tier>,
    /// The cause of an `error` or of a crash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// How many tests reach the site. Absent if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covering_tests: Option<usize>,
    /// The first few of those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covered_by: Vec<String>,
    /// It comes from an earlier run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reused: bool,
    /// The last run was about another part of the project, so it has not checked that this verdict still holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub carried: bool,
    /// Only under `--since`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
}

/// What a mutant has to do with a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// It is on a line that the branch has changed.
    Changed,
    /// The tests of the merge base noticed it, and those of the branch do not.
    Lost,
    /// It is neither, and does not count for or against the branch.
    Untouched,
}

impl Judgement {
    pub const IGNORED: Self = Self {
        verdict: Verdict::Ignored,
        caught_by: None,
        tier: None,
        detail: None,
        covering_tests: None,
        covered_by: Vec::new(),
        reused: false,
        carried: false,
        standing: None,
    };

    pub fn new(verdict: Verdict, tier: Tier) -> Self {
        Self { verdict, tier: Some(tier), ..Self::IGNORED }
    }

    pub fn caught(test: Option<String>, tier: Tier) -> Self {
        Self { caught_by: test, ..Self::new(Verdict::Caught, tier) }
    }

    /// Whether it has a part in the summary, and so in the score.
    pub fn counts(&self) -> bool {
        self.standing != Some(Standing::Untouched)
    }

    pub fn is_lost(&self) -> bool {
        self.standing == Some(Standing::Lost)
    }

    /// Whether it is a gap in the tests that a branch has not caused, as far as is known yet. No output shows those.
    pub fn is_an_old_gap(&self) -> bool {
        !self.counts() && !self.verdict.is_noticed()
    }

    pub fn mask_secrets(&mut self) {
        crate::secrets::mask_names(
            self.caught_by.iter_mut().chain(&mut self.covered_by).chain(&mut self.detail),
        );
    }

    pub fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}
