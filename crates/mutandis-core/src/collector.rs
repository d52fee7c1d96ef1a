//! Turning the edits that a language's operators propose for one file into mutants.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::id::IdMint;
use crate::mutant::excerpt;
use crate::selection::Variety;
use crate::suppression::{Rules, Suppressions};
use crate::{Mutant, Operator, Rule, Selection, SourceFile, Strength, ignores};

/// Its ranges are in the file's text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub operator: Operator,
    pub strength: Strength,
    pub edit: Range<usize>,
    pub replacement: String,
    /// Absent when "this becomes that" says it best.
    pub description: Option<String>,
    /// The code around the edit, which goes into the id.
    pub site: Range<usize>,
    pub function: String,
    /// Like `function`, but also naming a variable that the site gives its value.
    pub declaration: String,
    /// The rule that the back end finds for the site, whether or not it is switched on.
    pub rule: Option<Rule>,
    /// What the calls that hold the site call, such as `audit.record`, from the innermost.
    pub calls: Vec<String>,
    /// The innermost loop around the site.
    pub inner_loop: Option<Range<usize>>,
}

pub struct Collector<'a> {
    source: &'a SourceFile,
    selection: &'a Selection,
    rules: &'a Rules,
    suppressions: Suppressions,
    mint: IdMint<'a>,
    edits: HashSet<(Range<usize>, String)>,
}

impl<'a> Collector<'a> {
    pub fn new(
        source: &'a SourceFile,
        comments: &[Range<usize>],
        selection: &'a Selection,
        rules: &'a Rules,
    ) -> Self {
        let comments =
            comments.iter().map(|comment| (source.line_of(comment.start), &source.text[comment.clone()]));
        let suppressions = Suppressions::from_comments(comments);
        Self {
            source,
            selection,
            rules,
            suppressions,
            mint: IdMint::new(&source.path),
            edits: HashSet::new(),
        }
    }

    /// Lets comments name a mutator of the user's own. Gives the lines on which one does.
    pub fn lines_naming(&mut self, mutator: &str) -> Vec<usize> {
        let naming =
            self.suppressions.unknown_names.extract_if(.., |(_, name)| name.eq_ignore_ascii_case(mutator));
        naming.map(|(line, _)| line).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unknown = self.suppressions.unknown_names.iter();
        unknown.map(|(line, name)| {
            format!("{}:{line}: `{name}` in this nomut comment is not an operator", self.source.path)
        })
    }

    /// Takes every proposal, in source order, so that ids do not depend on the selection. Gives
    /// nothing for one that is not selected, changes nothing, or repeats an earlier one.
    pub fn collect(&mut self, proposal: Proposal) -> Option<Mutant> {
        let (operator, edit, replacement) =
            (proposal.operator, proposal.edit.clone(), proposal.replacement.clone());
        let source = self.source;
        let original = &source.text[edit.clone()];
        if original == replacement || !self.edits.insert((edit.clone(), replacement.clone())) {
            return None;
        }
        let (site, kind) = (
            &source.text[proposal.site.clone()],
            (operator, Variety::of(operator, &source.text[..edit.start], original)),
        );
        let id = self.mint.mint(&proposal.declaration, site, &[original, &replacement]);
        let reason = self.rules.ignores.reason_for(&id);
        let ignored_by = match self.suppressions.covers(source.lines_of(&edit), kind) {
            _ if reason.is_some() => Some(ignores::FILE),
            true => Some("comment"),
            false if self.rules.skips_comparison(operator, site) => Some("skip-comparisons"),
            false => self.rules.covering(&proposal, kind.1, &source.text),
        };
        self.selection.has(kind, proposal.strength).then(|| Mutant {
            id,
            file: source.path.clone(),
            line: source.line_of(edit.start),
            function: proposal.function,
            operator,
            start: source.disk_offset(edit.start),
            end: source.disk_offset(edit.end),
            original: original.to_owned(),
            description: proposal
                .description
                .unwrap_or_else(|| format!("{} becomes {}", excerpt(original), excerpt(&replacement))),
            replacement,
            ignored_by: ignored_by.map(str::to_owned),
            reason: reason.map(str::to_owned),
        })
    }
}
