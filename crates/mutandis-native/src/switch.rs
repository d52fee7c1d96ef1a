//! The file that woven programs map: which mutants are on, and how often their sites ran.
//!
//! It is 64-bit words: a header, each loop's usual length, the functions that were entered, and then
//! either a hash table of key, mode and hits, or a log of process and unit. `agent/runtime.c` reads it.

use std::fs::File;
use std::io::Result;
use std::os::unix::fs::FileExt;

use mutandis_core::footprint;
use mutandis_core::worker::Hits;

pub const LOOP_SLOTS: usize = 4096;
/// Names the switch for programs that `mut-gen` built.
pub const VARIABLE: &str = "MUTANDIS_SWITCH";
const USUAL_LAPS: usize = 16;
const ENTERED: usize = USUAL_LAPS + LOOP_SLOTS;
const SLOTS: usize = ENTERED + footprint::SLOTS;
const LOG_ROOM: u64 = 1 << 22;

#[derive(Clone, Copy)]
pub enum Word {
    SlotCount,
    /// A unit that has this key sets `Known`.
    Wanted,
    Known,
    /// Zero while loops are only measured.
    LapLimit,
    LongestLoop,
    Looped,
    /// In milliseconds.
    Grace,
    LogRoom,
    Logged,
}

#[derive(Clone, Copy)]
pub enum Mode {
    Off,
    Counted,
    On,
}

/// Zero marks an empty slot, so no key is zero.
pub fn key(parts: &[&str]) -> u64 {
    let hash = blake3::hash(parts.join("\0").as_bytes());
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes")) >> 1 | 1 << 63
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

    /// A site is an index into `keys`. All are off, and what the file knows of loops stays.
    pub fn open(file: File, keys: &[u64]) -> Result<Self> {
        let count = (keys.len() * 2).next_power_of_two();
        let mut table = vec![0; count * 3];
        let mut place = |&key: &u64| {
            let probes = (0..count).map(|step| (key as usize % count + step) % count * 3);
            let slot = { probes }
                .find(|&slot| table[slot] == 0 || table[slot] == key)
                .expect("half the slots are free");
            table[slot] = key;
            SLOTS + slot
        };
        let switch = Self { slots: keys.iter().map(&mut place).collect(), file };
        switch.write(SLOTS, &table)?;
        switch.set(Word::SlotCount, count as u64)?;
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

    /// It also forgets the site's hits.
    pub fn turn(&self, site: usize, mode: Mode) -> Result<()> {
        self.write(self.slots[site] + 1, &[mode as u64, 0])
    }

    /// It keeps the site's hits.
    pub fn turn_within_a_trial(&self, site: usize, mode: Mode) -> Result<()> {
        self.write(self.slots[site] + 1, &[mode as u64])
    }

    pub fn hits_of(&self, site: usize) -> Result<u64> {
        Ok(self.read(self.slots[site] + 2, 1)?[0])
    }

    /// The hits of all sites since the last call.
    pub fn take_hits(&self) -> Result<Hits> {
        let mut table = self.read(SLOTS, self.get(Word::SlotCount)? as usize * 3)?;
        let hits = self.slots.iter().map(|slot| table[slot - SLOTS + 2]).enumerate();
        let hits = hits.filter(|&(_, count)| count > 0).collect();
        table.chunks_mut(3).for_each(|slot| slot[2] = 0);
        self.write(SLOTS, &table)?;
        Ok(hits)
    }

    pub fn forget_entries(&self) -> Result<()> {
        self.file.write_all_at(&[0; 8 * footprint::SLOTS], ENTERED as u64 * 8)
    }

    /// The slots of the functions that were entered since then.
    pub fn entered(&self) -> Result<Vec<usize>> {
        let marks = self.read(ENTERED, footprint::SLOTS)?;
        Ok((0..footprint::SLOTS).filter(|&slot| marks[slot] != 0).collect())
    }

    pub fn usual_laps(&self) -> Result<Vec<u64>> {
        self.read(USUAL_LAPS, LOOP_SLOTS)
    }

    pub fn set_usual_laps(&self, laps: &[u64]) -> Result<()> {
        self.write(USUAL_LAPS, laps)
    }

    /// Pairs of a process and a unit. Absent if there was no room for all.
    pub fn log(&self) -> Result<Option<Vec<[u64; 2]>>> {
        let count = Some(self.get(Word::Logged)?).filter(|&count| count <= LOG_ROOM);
        count.map(|count| Ok(self.read(SLOTS, count as usize * 2)?.as_chunks().0.to_vec())).transpose()
    }
}
