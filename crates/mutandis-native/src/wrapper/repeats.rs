//! Objects that are compiled again from the same code, as `make test` often does in every trial. Each is made once.

use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::{IoContext, Result};

use super::compiler::Compiler;

/// In the wrapper's folder. Nothing is kept where it is absent.
const FOLDER: &str = "objects";
/// With these the compiler reads or writes more than a unit and its object.
const WITH_OTHER_FILES: &[&str] =
    &["--coverage", "-ftest-coverage", "-fprofile", "-gsplit-dwarf", "-fmodules", "-fplugin"];

/// `wrapper` is the wrapper's folder.
pub fn start_keeping(wrapper: &Path) -> Result<()> {
    fs::create_dir_all(wrapper.join(FOLDER)).cannot("write to", wrapper)
}

/// Where the object of one unit is kept.
pub struct Place(PathBuf);

impl Place {
    /// `unit` is preprocessed.
    pub fn of(folder: &Path, compiler: &Compiler, id: u64, unit: &[u8]) -> Option<Self> {
        let (folder, line) = (folder.join(FOLDER), &compiler.line);
        let reads_more =
            || [".incbin", ".include"].iter().any(|own| memchr::memmem::find(unit, own.as_bytes()).is_some());
        (folder.is_dir() && !WITH_OTHER_FILES.iter().any(|own| line.has(own)) && !reads_more()).then(|| {
            let command = format!("{:?}", (&compiler.program, line.compiling(), line.step(), id));
            Self(folder.join(
                blake3::Hasher::new().update(command.as_bytes()).update(unit).finalize().to_hex().as_str(),
            ))
        })
    }

    /// Gives whether it had one.
    pub fn copy_to(&self, object: &Path) -> bool {
        fs::copy(&self.0, object).is_ok()
    }

    /// A trial may be ended at any moment, so the object appears in one step.
    pub fn keep(&self, object: &Path, scratch: &Path) -> Result<()> {
        let whole = scratch.join("kept");
        fs::copy(object, &whole).and_then(|_| fs::rename(&whole, &self.0)).cannot("write", &self.0)
    }
}
