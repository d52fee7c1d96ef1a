//! Which sites lie in the code that uses a mutant's value. It goes by names, and only serves to order a search.

use std::collections::HashMap;
use std::path::Path;

use mutandis_core::SourceFile;
use mutandis_core::backend::WeaveJob;

use super::reach::{File, Sources};
use crate::declaration::{Declaration, words};

/// For each of `mutants`, the others in its declaration, and in those that name the field which it declares.
pub fn sites_of_users(sources: &Sources, job: WeaveJob, mutants: &[usize]) -> Vec<Vec<usize>> {
    let mut by_declaration: HashMap<(&str, usize), (&File, &Declaration, Vec<usize>)> = HashMap::new();
    let mut keys = vec![None; job.mutants.len()];
    let texts: HashMap<&String, &SourceFile> =
        job.sources.iter().map(|source| (&source.path, source)).collect();
    let files: HashMap<&Path, &File> = sources.files.iter().map(|file| (file.path.as_path(), file)).collect();
    for (number, mutant) in job.mutants.iter().enumerate().filter(|_| !mutants.is_empty()) {
        let Some(&file) = files.get(job.workdir.project.join(&mutant.file).as_path()) else { continue };
        let span = texts.get(&mutant.file).and_then(|source| source.span_of(mutant));
        let Some(declaration) = span.and_then(|span| file.declaration_at(span.start)) else { continue };
        let key = (mutant.file.as_str(), declaration.range.start);
        by_declaration.entry(key).or_insert((file, declaration, Vec::new())).2.push(number);
        keys[number] = Some(key);
    }
    let mut by_word: HashMap<&str, Vec<usize>> = HashMap::new();
    for (file, declaration, sites) in by_declaration.values() {
        // Its first site is the likeliest to run whenever the declaration does.
        words(&file.text[declaration.range.clone()])
            .into_iter()
            .for_each(|word| by_word.entry(word).or_default().push(sites[0]));
    }
    let users = |&mutant: &usize| {
        let (file, declaration, sites) = &by_declaration[&keys[mutant]?];
        let others = name_of(file, declaration).and_then(|name| by_word.get(name.as_str()));
        Some(
            others.into_iter().flatten().chain(sites.iter().find(|&&site| site != mutant)).copied().collect(),
        )
    };
    mutants.iter().map(|mutant| users(mutant).unwrap_or_default()).collect()
}

/// The outline of a Java file names only its constants.
fn name_of(file: &File, declaration: &Declaration) -> Option<String> {
    if !declaration.name.is_empty() {
        return Some(declaration.name.clone());
    }
    let code = crate::java::lexing::bare_code(&file.text[declaration.range.clone()]);
    let head = code.split_once('=').filter(|(head, _)| !head.contains('{'))?.0;
    head.split_whitespace().next_back().map(str::to_owned)
}
