//! Finding which environment variables a project's files name, since a build or a test may then read them.

use std::collections::BTreeSet;
use std::path::Path;

use mutandis_core::source::LARGEST_SOURCE;
use regex::bytes::Regex;

/// Documents and the definitions of CI jobs name many variables, and no test runs them.
const NOT_RUN: [&str; 6] = [".md", ".rst", ".adoc", ".log", ".gitlab-ci.yml", "Jenkinsfile"];

/// Those of `names` that stand as whole words in any of the `files` under `root`.
pub fn mentioned(root: &Path, files: &[String], names: &[&String]) -> Vec<String> {
    let any = names.iter().map(|name| regex::escape(name)).collect::<Vec<_>>().join("|");
    let Some(words) = Regex::new(&format!(r"(?-u:\b)(?:{any})(?-u:\b)")).ok().filter(|_| !names.is_empty())
    else {
        return names.iter().map(|&name| name.clone()).collect();
    };
    let mut found = BTreeSet::new();
    for file in
        files.iter().filter(|file| !NOT_RUN.iter().any(|end| file.ends_with(end))).map(|file| root.join(file))
    {
        if file.metadata().is_ok_and(|metadata| metadata.len() <= LARGEST_SOURCE) {
            let bytes = std::fs::read(file).unwrap_or_default();
            found.extend(
                words.find_iter(&bytes).map(|word| String::from_utf8_lossy(word.as_bytes()).into_owned()),
            );
        }
    }
    Vec::from_iter(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_in_a_file_that_may_run_is_a_mention() {
        let root = tempfile::tempdir().unwrap();
        let files = [("a.py", &b"\xff getenv('CI_JOB_ID'), MY_HOME"[..]), ("README.md", b"Set API_TOKEN.")];
        files.iter().for_each(|(name, text)| std::fs::write(root.path().join(name), text).unwrap());
        let names = ["API_TOKEN", "CI_JOB", "CI_JOB_ID", "HOME"].map(String::from);
        let files = files.map(|(name, _)| name.to_owned());
        assert_eq!(mentioned(root.path(), &files, &names.each_ref()), ["CI_JOB_ID"]);
    }
}
