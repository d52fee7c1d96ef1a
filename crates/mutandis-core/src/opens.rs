//! Learning from the kernel which sources are opened. Nothing is added to the programs that open them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The kernel's queue is emptied this often, so that it does not overflow.
const PAUSE: Duration = Duration::from_millis(50);

pub struct Watch {
    state: Arc<Mutex<State>>,
    count: usize,
}

struct State {
    /// Absent if the kernel's limits leave no room, or once events are lost.
    queue: Option<Queue>,
    opened: BTreeSet<usize>,
}

impl State {
    fn catch_up(&mut self) {
        self.queue.take_if(|queue| queue.drain(&mut self.opened).is_none());
    }
}

impl Watch {
    /// `paths` are relative to `project`.
    pub fn of<'p>(project: &Path, paths: impl IntoIterator<Item = &'p String>) -> Self {
        let files: Vec<_> = paths.into_iter().map(|path| project.join(path)).collect();
        let state = Arc::new(Mutex::new(State { queue: Queue::of(&files), opened: BTreeSet::new() }));
        let shared = Arc::downgrade(&state);
        std::thread::spawn(move || {
            while shared.upgrade().map(|state| state.lock().unwrap().catch_up()).is_some() {
                std::thread::sleep(PAUSE);
            }
        });
        Self { state, count: files.len() }
    }

    /// The indices of the paths that were opened since the last call. If the kernel cannot tell, all of them.
    pub fn take(&self) -> BTreeSet<usize> {
        let mut state = self.state.lock().unwrap();
        state.catch_up();
        if state.queue.is_some() { std::mem::take(&mut state.opened) } else { (0..self.count).collect() }
    }
}

/// Folders are watched, and not files, since they are fewer and outlast a file that is replaced.
#[cfg(target_os = "linux")]
struct Queue {
    kernel: inotify::Inotify,
    files: std::collections::HashMap<(inotify::WatchDescriptor, std::ffi::OsString), usize>,
}

#[cfg(target_os = "linux")]
impl Queue {
    fn of(files: &[std::path::PathBuf]) -> Option<Self> {
        let kernel = inotify::Inotify::init().ok()?;
        let add = |(index, file): (usize, &std::path::PathBuf)| {
            let folder = kernel.watches().add(file.parent()?, inotify::WatchMask::OPEN).ok()?;
            Some(((folder, file.file_name()?.to_owned()), index))
        };
        let present = files.iter().enumerate().filter(|(_, file)| file.exists());
        Some(Self { files: present.map(add).collect::<Option<_>>()?, kernel })
    }

    /// Gives nothing if events were lost.
    fn drain(&mut self, opened: &mut BTreeSet<usize>) -> Option<()> {
        let mut buffer = [0; 16 << 10];
        loop {
            let events = match self.kernel.read_events(&mut buffer) {
                Err(cause) if cause.kind() == std::io::ErrorKind::WouldBlock => return Some(()),
                events => events.ok()?,
            };
            for event in events {
                if event.mask.contains(inotify::EventMask::Q_OVERFLOW) {
                    return None;
                }
                opened.extend(event.name.and_then(|name| self.files.get(&(event.wd, name.to_owned()))));
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
struct Queue;

#[cfg(not(target_os = "linux"))]
impl Queue {
    fn of(_: &[std::path::PathBuf]) -> Option<Self> {
        None
    }

    fn drain(&mut self, _: &mut BTreeSet<usize>) -> Option<()> {
        None
    }
}
