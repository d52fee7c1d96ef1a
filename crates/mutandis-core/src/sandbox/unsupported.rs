//! Systems other than Linux have neither views nor guards.

pub mod view {
    use std::path::Path;
    use std::sync::Arc;

    use crate::sandbox::{Places, ToolFiles};
    use crate::{Error, Result};

    pub enum View {}
    pub enum Namespaces {}

    impl View {
        pub fn make(_: &Places, _: &Path, _: &ToolFiles) -> Result<Self> {
            Err(Error::internal("only Linux has namespaces"))
        }

        pub fn namespaces(&self) -> Arc<Namespaces> {
            match *self {}
        }

        pub fn written(&self, _: &ToolFiles) -> Vec<std::path::PathBuf> {
            match *self {}
        }

        pub fn undo(&mut self, _: &ToolFiles) -> std::io::Result<()> {
            match *self {}
        }
    }

    pub fn limit_named_in(_: &str) -> Option<&'static str> {
        None
    }
}

pub mod guard {
    use std::path::Path;
    use std::sync::Arc;

    use crate::sandbox::{Access, OutsideUse, Policy, ToolFiles};

    pub struct Guard {
        pub contact_note: std::sync::OnceLock<std::path::PathBuf>,
    }

    impl Guard {
        pub fn new(_: &Arc<Policy>, _: &Path, _: &ToolFiles) -> Self {
            Self { contact_note: Default::default() }
        }

        pub fn begin(&self, _: Access) {}

        pub fn end(&self) -> OutsideUse {
            OutsideUse::default()
        }
    }

    pub struct Journal;

    impl Journal {
        pub fn new(_: std::path::PathBuf) -> Self {
            Self
        }

        pub fn paths(&self) -> Vec<std::path::PathBuf> {
            Vec::new()
        }

        pub fn undo(&mut self) {}
    }

    pub fn is_possible() -> bool {
        false
    }
}
