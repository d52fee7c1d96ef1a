//! A process's output, of which only the last 1 MiB is kept.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const LARGEST_OUTPUT: usize = 1024 * 1024;

pub struct Capture {
    tail: Arc<Mutex<VecDeque<u8>>>,
    /// Disconnects once the stream has ended.
    ended: Receiver<()>,
}

impl Capture {
    pub fn of(mut stream: impl Read + Send + 'static) -> Self {
        let tail = Arc::new(Mutex::new(VecDeque::new()));
        let (reading, ended) = channel();
        let shared = Arc::clone(&tail);
        std::thread::spawn(move || {
            let mut chunk = [0; 16 * 1024];
            while let Ok(length @ 1..) = stream.read(&mut chunk) {
                let mut tail = shared.lock().unwrap();
                tail.extend(&chunk[..length]);
                let excess = tail.len().saturating_sub(LARGEST_OUTPUT);
                tail.drain(..excess);
            }
            drop(reading);
        });
        Self { tail, ended }
    }

    /// A daemon may hold the stream open, so its end is awaited only briefly.
    pub fn await_end(&self) {
        let _ = self.ended.recv_timeout(Duration::from_millis(200));
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.tail.lock().unwrap().make_contiguous()).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_mebibyte_is_kept() {
        let capture = Capture::of(std::io::repeat(b'x').take(3 << 20).chain(&b"end"[..]));
        assert!(capture.ended.recv().is_err());
        assert_eq!(capture.text().len(), LARGEST_OUTPUT);
        assert!(capture.text().ends_with("xend"));
    }
}
