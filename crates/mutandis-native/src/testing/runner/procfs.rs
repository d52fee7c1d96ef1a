//! Reading what Linux says about a process under `/proc`.

use std::fs;
use std::io::Result;
use std::ops::Range;
use std::path::PathBuf;

use libc::pid_t;

/// Reads the file with this name in the folder of a process.
pub fn read(process: pid_t, name: &str) -> Result<String> {
    fs::read(format!("/proc/{process}/{name}")).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// The rest of the line that starts with `name`.
pub fn field<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim)
}

/// One of the sets of signals in a process's `status`. Signal 1 is the lowest bit.
pub fn signals(status: &str, name: &str) -> Option<u128> {
    u128::from_str_radix(field(status, name)?, 16).ok()
}

pub fn has_a_pending_signal(status: &str) -> bool {
    ["SigPnd:", "ShdPnd:"].iter().any(|name| signals(status, name) != Some(0))
}

/// The flags with which a file is open, given its `fdinfo`.
pub fn open_flags(details: &str) -> Option<i32> {
    i32::from_str_radix(field(details, "flags:")?, 8).ok()
}

/// A process's `stat`. All is zero for a process that is gone.
#[derive(Clone, Copy, Default)]
pub struct Stat {
    pub state: char,
    pub page_faults: u64,
    /// The page faults of the children that it has waited for.
    pub page_faults_of_children: u64,
    pub ticks_in_the_kernel: u64,
    /// All its processor time, with that of the children that it has waited for.
    pub ticks: u64,
}

impl Stat {
    pub fn of(process: pid_t) -> Self {
        let text = read(process, "stat").unwrap_or_default();
        let fields = Vec::from_iter(text.rsplit_once(") ").map_or("", |(_, fields)| fields).split(' '));
        // The numbers are those of `proc_pid_stat(5)`, where the state is the third field.
        let sum = |numbers: &[usize]| {
            numbers.iter().filter_map(|number| fields.get(number - 3)?.parse::<u64>().ok()).sum()
        };
        Self {
            state: fields[0].chars().next().unwrap_or_default(),
            page_faults: sum(&[10, 12]),
            page_faults_of_children: sum(&[11, 13]),
            ticks_in_the_kernel: sum(&[15]),
            ticks: sum(&[14, 15, 16, 17]),
        }
    }
}

pub struct Mapping {
    pub addresses: Range<u64>,
    pub permissions: String,
    pub offset: u64,
    /// It is a name in brackets, or empty, if no file is mapped.
    pub path: PathBuf,
}

impl Mapping {
    pub fn all_of(process: pid_t) -> Result<Vec<Self>> {
        Ok(read(process, "maps")?.lines().filter_map(Self::parse).collect())
    }

    fn parse(line: &str) -> Option<Self> {
        let [addresses, permissions, offset, _, _, path] = Vec::from_iter(line.splitn(6, ' '))[..] else {
            return None;
        };
        let number = |text| u64::from_str_radix(text, 16).ok();
        let (start, end) = addresses.split_once('-')?;
        Some(Self {
            addresses: number(start)?..number(end)?,
            permissions: permissions.into(),
            offset: number(offset)?,
            path: path.trim_start().into(),
        })
    }

    pub fn is_shared(&self) -> bool {
        self.permissions.ends_with('s')
    }

    /// Whether it holds the code of a program or a library.
    pub fn is_code(&self) -> bool {
        self.permissions.contains('x') && self.path.is_absolute()
    }
}
