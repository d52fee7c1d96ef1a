//! Which of a project's files and settings its verdicts rest on.

use std::path::Path;

use mutandis_core::Result;
use mutandis_engine::discovery::Narrowing;
use mutandis_engine::reuse::{Digest, Reuse, ReuseJob, Store};

use super::Project;
use crate::{cache, exports, output};

impl Project {
    /// Picks folders and files, in a walk down from the root.
    pub fn holds_no_input(&self) -> Result<impl Fn(&Path) -> bool + Sync> {
        let (ours, unneeded, backends) = (cache()?, &self.settings.no_copy, &self.backends);
        let (root, inventory) = (&self.root, &self.inventory);
        let is_output = |folder: &Path| backends.iter().any(|backend| backend.is_build_output(folder));
        Ok(move |path: &Path| {
            path == ours
                || unneeded.iter().any(|folder| folder == path)
                || inventory.is_made(root, path, is_output)
                || path.is_dir() && output::is_ours(path)
        })
    }

    /// Hashes all that its verdicts rest on.
    pub fn survey<'s>(&'s self, store: &'s Store) -> Result<Reuse<'s>> {
        Reuse::survey(self.inputs(store)?)
    }

    pub fn inputs<'s>(&'s self, store: &'s Store) -> Result<ReuseJob<'s>> {
        let own = &self.settings;
        Ok(ReuseJob {
            store,
            root: &self.root,
            inventory: &self.inventory,
            cache: cache()?,
            leave_out: Box::new(self.holds_no_input()?),
            own_files: output::names()
                .map(|name| own.output.join(name))
                .chain([own.json.clone(), own.html.join(exports::INDEX)])
                .collect(),
            settings: vec![
                ("engine", Digest::of(&own.engine)),
                ("build-command", Digest::of(&own.build_command)),
                ("test-command", Digest::of(&own.test_command)),
                ("only-test", Digest::of(&own.only_test)),
                ("exclude-test", Digest::of(&own.exclude_test)),
                ("only-tag", Digest::of(&own.only_tag)),
                ("exclude-tag", Digest::of(&own.exclude_tag)),
                ("allow-write", Digest::of(&own.allow_write.len())),
                ("timeout-factor", Digest::of(&own.timeout_factor)),
                ("timeout-allowance", Digest::of(&own.timeout_allowance)),
            ],
            confirm: own.confirm,
            proves_catches: self.proves_catches,
            commands: self.commands(),
            unread_variables: &own.ignore_env,
        })
    }

    /// A hash of what chooses the mutants and the tests.
    pub fn choices(&self) -> String {
        let own = &self.settings;
        let mutants = [
            &own.operators,
            &own.skip,
            &own.skip_calls,
            &own.only,
            &own.exclude,
            &own.only_function,
            &own.exclude_function,
            &own.exclude_file_regex,
            &own.exclude_folder_regex,
            &own.skip_comparisons,
            &own.mutators,
        ];
        let mut paths: Vec<_> = self.paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        match &self.scope.narrowing {
            Narrowing::Lines(lines) => paths.extend(lines.0.iter().map(|lines| format!("{lines:?}"))),
            Narrowing::Named(mutants) => paths.extend(mutants.iter().map(|mutant| mutant.id.to_string())),
            Narrowing::Ids(ids) => paths.extend(ids.iter().map(ToString::to_string)),
        }
        Digest::of(&(
            mutants,
            &own.mutator_options,
            paths,
            own.test_filter(),
            &own.build_command,
            &own.test_command,
            own.confirm,
        ))
        .0
    }
}
