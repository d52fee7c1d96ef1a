//! The code that runs in the project's interpreter. It is embedded, and unpacked on first use.

use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::cache::made_once;
use mutandis_core::{IoContext, Result};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../agent/", $path)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "child.py",
    "mutandis_watch.py",
    "probe.py",
    "start.py",
    "mutandis_agent/__init__.py",
    "mutandis_agent/audits.py",
    "mutandis_agent/benign.py",
    "mutandis_agent/catalogue.py",
    "mutandis_agent/counters.py",
    "mutandis_agent/definitions.py",
    "mutandis_agent/environment.py",
    "mutandis_agent/events.py",
    "mutandis_agent/groups.py",
    "mutandis_agent/heap.py",
    "mutandis_agent/imitation.py",
    "mutandis_agent/installed.py",
    "mutandis_agent/journal.py",
    "mutandis_agent/libraries.py",
    "mutandis_agent/main.py",
    "mutandis_agent/marks.py",
    "mutandis_agent/memory.py",
    "mutandis_agent/notes.py",
    "mutandis_agent/originals.py",
    "mutandis_agent/origins.py",
    "mutandis_agent/outside.py",
    "mutandis_agent/overrun.py",
    "mutandis_agent/pause.py",
    "mutandis_agent/plain.py",
    "mutandis_agent/poodle.py",
    "mutandis_agent/poodle_api.py",
    "mutandis_agent/pytest_direct.py",
    "mutandis_agent/pytest_items.py",
    "mutandis_agent/pytest_keys.py",
    "mutandis_agent/pytest_route.py",
    "mutandis_agent/pytest_savings.py",
    "mutandis_agent/readers.py",
    "mutandis_agent/recorder.py",
    "mutandis_agent/replayer.py",
    "mutandis_agent/rewind.py",
    "mutandis_agent/sameness.py",
    "mutandis_agent/seeds.py",
    "mutandis_agent/server.py",
    "mutandis_agent/settings.py",
    "mutandis_agent/shapes.py",
    "mutandis_agent/shared.py",
    "mutandis_agent/snippets.py",
    "mutandis_agent/supervision.py",
    "mutandis_agent/swap.py",
    "mutandis_agent/switches.py",
    "mutandis_agent/tracer.py",
    "mutandis_agent/trial.py",
    "mutandis_agent/undo.py",
    "mutandis_agent/unpatched.py",
    "mutandis_agent/uses.py",
    "mutandis_agent/values.py",
    "mutandis_agent/views.py",
    "mutandis_agent/warm.py",
    "mutandis_agent/wire.py",
    "mutandis_agent/with_pytest.py",
    "mutandis_agent/with_unittest.py",
];

const COMPILED: [(&str, &[u8]); 2] = [
    ("compare.so", include_bytes!(concat!(env!("OUT_DIR"), "/compare.so"))),
    ("rewind.so", include_bytes!(concat!(env!("OUT_DIR"), "/rewind.so"))),
];

/// The folder's name tells tools that this is no code of the project's. Hypothesis would take its constants for inputs.
pub fn unpacked(cache: &Path) -> Result<PathBuf> {
    const LIBRARY: &str = "site-packages";
    let made = made_once(cache, &format!("{LIBRARY} {FILES:?} {COMPILED:?}"), |folder| {
        let folder = &folder.join(LIBRARY);
        fs::create_dir_all(folder.join("mutandis_agent")).cannot("write to", folder)?;
        let mut files = FILES.iter().map(|&(path, text)| (path, text.as_bytes())).chain(COMPILED);
        files.try_for_each(|(path, bytes)| fs::write(folder.join(path), bytes)).cannot("write to", folder)
    });
    made.map(|folder| folder.join(LIBRARY))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn a_rewound_process_is_as_a_new_fork_would_be() {
        let cache = tempfile::tempdir().unwrap();
        let agent = super::unpacked(cache.path()).unwrap();
        let ran = Command::new("python3").arg("tests/rewind.py").env("PYTHONPATH", agent).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    }
}
