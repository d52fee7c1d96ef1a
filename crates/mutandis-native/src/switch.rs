//! The file that woven programs map: which mutants are on, and what their sites have seen.
//!
//! It is 64-bit words: a header, the functions that were entered, and then either a hash table with a slot for each site,
//! or a log of process and unit. `agent/runtime.c` reads it.

use std::fs::File;
use std::io::Result;
use std::os::unix::fs::FileExt;

use mutandis_core::footprint::{self, Footprint};

/// Names the switch for programs that `mut-gen` built.
pub const VARIABLE: &str = "MUTANDIS_SWITCH";
/// Counting slows a hot site down, so no count goes beyond this.
pub const MOST_HITS: u64 = 1 << 14;
/// A site that has compared its values this often counts as changing one.
const MOST_WATCHED: u64 = 1 << 20;
const ENTERED: usize = 16;
const SLOTS: usize = ENTERED + footprint::SLOTS;
const LOG_ROOM: u64 = 1 << 22;

/// The words of a slot, after its key.
const MODE: usize = 1;
const HITS: usize = 2;
const WATCHED: usize = 3;
const SLOT_SIZE: usize = 6;

#[derive(Clone, Copy)]
pub enum Word {
    SlotCount,
    /// A unit that has this key sets `Known`.
    Wanted,
    Known,
    LogRoom,
    Logged,
    MostHits,
    MostWatched,
    /// While this is set, every site that is not on notes whether its mutant would change a value.
    Watching,
    /// The id of the runner. Only a program that it has started may pause.
    Runner,
}

#[derive(Clone, Copy)]
pub enum Mode {
    Off,
    On,
    /// The site is off, and pauses its process where the mutant would first change a value.
    Pause,
}

/// What a watched site has seen.
#[derive(Clone, Copy, Default)]
pub struct Watched {
    pub hits: u64,
    /// The hits at which the mutant would have given the same value.
    unchanged: u64,
    /// In nanoseconds of the monotonic clock. It is zero before the first change.
    pub first_change: u64,
}

impl Watched {
    fn of(words: &[u64]) -> Self {
        Self { hits: words[0], unchanged: words[1], first_change: words[2] }
    }

    pub fn changes(&self) -> u64 {
        self.hits.abs_diff(self.unchanged).max(u64::from(self.first_change > 0))
    }
}

/// Zero marks an empty slot, so no key is zero.
pub fn key(parts: &[&str]) -> u64 {
    let hash = blake3::hash(parts.join("\0").as_bytes());
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes")) >> 1 | 1 << 63
}

/// The time on the clock that sites read.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub struct Switch {
    file: File,
    /// For each key, the first word of its slot.
    slots: Vec<usize>,
}

impl Switch {
    /// For all but its sites.
    pub fn of(file: File) -> Self {
        Self { file, slots: Vec::new() }
    }

    /// A site is an index into `keys`. All are off.
    pub fn open(file: File, keys: &[u64]) -> Result<Self> {
        let count = (keys.len() * 2).next_power_of_two();
        let mut table = vec![0; count * SLOT_SIZE];
        let mut place = |&key: &u64| {
            let probes = (0..count).map(|step| (key as usize % count + step) % count * SLOT_SIZE);
            let slot = { probes }
                .find(|&slot| table[slot] == 0 || table[slot] == key)
                .expect("half the slots are free");
            table[slot] = key;
            SLOTS + slot
        };
        let switch = Self { slots: keys.iter().map(&mut place).collect(), file };
        switch.write(SLOTS, &table)?;
        switch.set(Word::SlotCount, count as u64)?;
        switch.set(Word::MostHits, MOST_HITS)?;
        switch.set(Word::MostWatched, MOST_WATCHED)?;
        Ok(switch)
    }

    /// A switch with no mutants, in which each process notes the units that it has.
    pub fn for_logging(file: File) -> Result<Self> {
        file.set_len((SLOTS as u64 + LOG_ROOM * 2) * 8)?;
        let switch = Self::of(file);
        switch.set(Word::LogRoom, LOG_ROOM)?;
        Ok(switch)
    }

    fn write(&self, at: usize, words: &[u64]) -> Result<()> {
        self.file.write_all_at(
            &words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>(),
            at as u64 * 8,
        )
    }

    fn read(&self, at: usize, count: usize) -> Result<Vec<u64>> {
        let mut bytes = vec![0; count * 8];
        self.file.read_exact_at(&mut bytes, at as u64 * 8)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect())
    }

    pub fn set(&self, word: Word, value: u64) -> Result<()> {
        self.write(word as usize, &[value])
    }

    pub fn get(&self, word: Word) -> Result<u64> {
        Ok(self.read(word as usize, 1)?[0])
    }

    pub fn turn(&self, sites: &[usize], mode: Mode) -> Result<()> {
        sites.iter().try_for_each(|&site| self.write(self.slots[site] + MODE, &[mode as u64]))
    }

    /// How often the site has run while it was on, since the last call.
    pub fn take_hits(&self, site: usize) -> Result<u64> {
        let hits = self.read(self.slots[site] + HITS, 1)?[0];
        self.write(self.slots[site] + HITS, &[0]).map(|()| hits.min(MOST_HITS))
    }

    pub fn watched(&self, site: usize) -> Result<Watched> {
        Ok(Watched::of(&self.read(self.slots[site] + WATCHED, SLOT_SIZE - WATCHED)?))
    }

    /// The sites that were reached while watched, since the last call.
    pub fn take_watched(&self) -> Result<Vec<(usize, Watched)>> {
        let table = self.read(SLOTS, self.get(Word::SlotCount)? as usize * SLOT_SIZE)?;
        let all = self.slots.iter().map(|slot| Watched::of(&table[slot - SLOTS + WATCHED..])).enumerate();
        let reached = Vec::from_iter(all.filter(|(_, site)| site.hits > 0 || site.changes() > 0));
        // A daemon may be reaching another site just now.
        reached
            .iter()
            .try_for_each(|&(site, _)| self.write(self.slots[site] + WATCHED, &[0; SLOT_SIZE - WATCHED]))?;
        Ok(reached)
    }

    pub fn forget_entries(&self) -> Result<()> {
        self.file.write_all_at(&[0; 8 * footprint::SLOTS], ENTERED as u64 * 8)
    }

    /// The functions that were entered since then.
    pub fn entered(&self) -> Result<Footprint> {
        let marks = self.read(ENTERED, footprint::SLOTS)?;
        Ok((0..footprint::SLOTS).filter(|&slot| marks[slot] != 0).collect())
    }

    /// Pairs of a process and a unit. Absent if there was no room for all.
    pub fn log(&self) -> Result<Option<Vec<[u64; 2]>>> {
        let count = Some(self.get(Word::Logged)?).filter(|&count| count <= LOG_ROOM);
        count.map(|count| Ok(self.read(SLOTS, count as usize * 2)?.as_chunks().0.to_vec())).transpose()
    }
}
