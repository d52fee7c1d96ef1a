//! The file that `Switch.java` maps, as far as the controller reads and writes it.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use mutandis_core::backend::Workdir;
use mutandis_core::footprint::{Footprint, SLOTS};
use mutandis_core::{IoContext, Result};

use crate::woven::LOOP_SLOTS;

const FILE: &str = "mutandis-switch";
const MOST_ITERATIONS: u64 = 0;
const USUAL_ITERATIONS: usize = 48;
const ENTRIES: usize = USUAL_ITERATIONS + 8 * LOOP_SLOTS;
const HANDLERS: usize = ENTRIES + 4 * SLOTS;
const HEADER: usize = HANDLERS + SLOTS;
const SITE: usize = 8;
const COUNTED: u32 = 1;

pub struct Switch {
    path: PathBuf,
    file: File,
}

/// What the trace has shown of the functions.
#[derive(Default)]
pub struct TracedEntries {
    pub entered: Footprint,
    /// Those that run at load time or fill a cache, so that a test may use their work without entering them.
    pub lasting: Footprint,
}

impl Switch {
    pub fn create(workdir: &Workdir, sites: usize) -> Result<Self> {
        let path = workdir.home.join(FILE);
        std::fs::write(&path, vec![0; HEADER + SITE * sites]).cannot("write", &path)?;
        Ok(Self { file: File::options().read(true).write(true).open(&path).cannot("open", &path)?, path })
    }

    fn read(&self, from: usize, to: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; to - from];
        self.file.read_exact_at(&mut bytes, from as u64).cannot("read", &self.path).map(|()| bytes)
    }

    /// For JVMs that have no worker to set it.
    pub fn count_all(&self, sites: usize) -> Result<()> {
        let modes = [COUNTED, 0].map(u32::to_ne_bytes).concat().repeat(sites);
        let limit = self.file.write_all_at(&i64::MAX.to_ne_bytes(), MOST_ITERATIONS);
        limit.and_then(|()| self.file.write_all_at(&modes, HEADER as u64)).cannot("write", &self.path)
    }

    pub fn hits(&self, sites: usize) -> Result<Vec<u32>> {
        let bytes = self.read(HEADER, HEADER + SITE * sites)?;
        Ok(bytes.as_chunks().0.iter().skip(1).step_by(2).copied().map(u32::from_ne_bytes).collect())
    }

    pub fn usual_iterations(&self) -> Result<Vec<u8>> {
        self.read(USUAL_ITERATIONS, ENTRIES)
    }

    pub fn set_usual_iterations(&self, iterations: &[u8]) -> Result<()> {
        self.file.write_all_at(iterations, USUAL_ITERATIONS as u64).cannot("write", &self.path)
    }

    /// `flags` say of each slot whether its entry may lead to a handler for a stack overflow.
    pub fn set_handlers(&self, flags: &[u8; SLOTS]) -> Result<()> {
        self.file.write_all_at(flags, HANDLERS as u64).cannot("write", &self.path)
    }

    /// For each slot, the entries into its functions since the last call.
    pub fn take_entries(&self) -> Result<Vec<u32>> {
        let bytes = self.read(ENTRIES, HANDLERS)?;
        self.file.write_all_at(&[0; HANDLERS - ENTRIES], ENTRIES as u64).cannot("write", &self.path)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect())
    }
}
