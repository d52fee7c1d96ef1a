//! From a check that the search has found to a test that is proven.

use mutandis_core::backend::{Logs, Reading};
use mutandis_core::evidence::catalogue::Catalogue;
use mutandis_core::evidence::draft::{Draft, rank};
use mutandis_core::evidence::lab::Side;
use mutandis_core::evidence::{Explanation, Suggestion};
use mutandis_core::{Result, SourceFile, Verdict};

use super::advice::{self, needed};
use super::replay::Replayers;
use super::search::Search;
use super::stock::Stock;
use super::{Inquiry, script};

/// How many checks may fail their proof, and in how many files each is tried.
const ROUNDS: usize = 3;
const HOSTS: usize = 2;

impl Inquiry<'_> {
    pub(super) fn suggest(&mut self, explanation: &mut Explanation) -> Result<()> {
        self.job.observer.step("looking for an input that tells the mutant from the original");
        let mut catalogue = Catalogue::default();
        let recording = self.lab.recording(&mut catalogue, self.clock * 4)?;
        let stock = Stock::new(self.source, self.mutant, &explanation.inputs);
        let seeds = script::recorded(&recording, &mut catalogue, &explanation.tests);
        let mut search = Search::new(self.mutant, catalogue, stock, seeds, self.job.cache);
        let mut hosts = self.lab.hosts();
        rank(&mut hosts, self.mutant, &explanation.tests);

        let mut unproven = None;
        for _ in 0..ROUNDS {
            let Some(replayers) = Replayers::prepare(self.lab, &self.probed)? else { break };
            let Some(check) = search.next(self.lab, replayers)? else { break };
            let drafts = hosts
                .iter()
                .filter_map(|host| Some((host, self.lab.draft(&check, &search.catalogue, host)?)));
            let [today, mutated] =
                [&check.today, &check.mutated].map(|effect| advice::tell(self.lab, effect));
            for (host, draft) in drafts.take(HOSTS).collect::<Vec<_>>() {
                if self.prove(host, &draft)? {
                    explanation.suggestion = Some(Suggestion { draft, today, mutated, applied: false });
                    return Ok(());
                }
            }
            unproven.get_or_insert_with(|| advice::unproven(self.lab, &check, &search.catalogue));
            if hosts.is_empty() {
                break;
            }
        }
        explanation.needed = Some(unproven.unwrap_or_else(|| needed(explanation)));
        Ok(())
    }

    /// The suite passes with the mutant, so a failure with the new test is that test's.
    fn prove(&mut self, host: &SourceFile, draft: &Draft) -> Result<bool> {
        self.job.observer.step(&format!("proving a test in {}", host.path));
        let Some(text) = (draft.place)(&host.text) else { return Ok(false) };
        let files = [self.job.edited(self.mutant)?, host.with_text(text)];
        let original = self.lab.test(Side::Original, &files[1..], Some(self.clock))?;
        if self.verdict(&original).0 != Verdict::Missed {
            let failures = if let Some(Reading::TestsFailed(failures)) = &original.reading {
                &failures[..]
            } else {
                &[]
            };
            let reasons: String =
                failures.iter().map(|own| format!("{}\n{}\n", own.name, own.output)).collect();
            let log = format!("{}\n{}\n{reasons}{}", draft.file, draft.code, original.output);
            return self.job.logs.write(Logs::REJECTED, &log).map(|_| false);
        }
        let mutated = self.lab.test(Side::Mutated, &files, Some(self.clock))?;
        Ok(self.verdict(&mutated).0 == Verdict::Caught)
    }
}
