//! Which sites a build reaches, where it runs some of the project's own code.

use mutandis_core::Result;
use mutandis_core::backend::{TestFilter, WeaveJob};
use mutandis_core::footprint::{Footprint, SLOTS};

use crate::build::loads::{self, Loaded, Watch};
use crate::build::session::Session;
use crate::build::steps::Steps;
use crate::compile::overlay::copy_into;
use crate::compile::weaving::Weaving;
use crate::evidence::host::package_of;
use crate::java::lexing::bare_code;
use crate::{build, worker};

#[derive(Default)]
pub struct BuildTime {
    pub sites: Vec<usize>,
    pub entered: Footprint,
}

impl BuildTime {
    /// Builds another copy, with the woven classes in place of those that it loads.
    pub fn trace(job: WeaveJob, tests: &TestFilter, loaded: &Loaded, weaving: &Weaving) -> Result<Self> {
        if loaded.is_empty() {
            return Ok(Self::default());
        }
        job.observer.step("building again, to trace the code that the build itself runs");
        let copy = (job.new_copy)()?;
        let switch = worker::furnish(&copy, &weaving.runtime, job.mutants.len())?;
        switch.count_all(job.mutants.len())?;
        weaving.overlay.0.values().try_for_each(|own| copy_into(own, &copy.home.join(loads::WOVEN)))?;
        let runtime = copy.home.join(worker::suite::RUNTIME);
        let watch = Watch::install(&copy, job.cache, &build::any_jdk()?, Some(&runtime))?;
        let succeeded = Session::start(build::open(&copy, job.cache, tests)?.as_ref(), &copy, watch)?
            .builds(&mut Steps::watch(&copy.project, Vec::new()), &Default::default())?;
        let (hits, entries) = (switch.hits(job.mutants.len())?, switch.take_entries()?);
        let _ = std::fs::remove_dir_all(&copy.home);
        let entered: Footprint = (0..SLOTS).filter(|&slot| entries[slot] > 0).collect();
        // Weaving may add classes, which the build's class loaders do not find.
        if !succeeded {
            return Ok(Self::of_whole_packages(job, loaded));
        }
        Ok(Self { sites: (0..hits.len()).filter(|&site| hits[site] > 0).collect(), entered })
    }

    fn of_whole_packages(job: WeaveJob, loaded: &Loaded) -> Self {
        let files =
            job.sources.iter().filter(|own| loaded.has_a_class_of(&package_of(&bare_code(&own.text))));
        let paths: Vec<&String> = files.map(|own| &own.path).collect();
        let sites = (0..job.mutants.len()).filter(|&site| paths.contains(&&job.mutants[site].file));
        Self { sites: sites.collect(), entered: (0..SLOTS).collect() }
    }
}
