//! A simulated program and its suite. Site number `n` has mutant number `n`.

use std::time::Duration;

use fastrand::Rng;

const CELLS: usize = 6;
const RESET: usize = CELLS + 1;

/// Shared state. Only a mutant ever writes to the last two cells: what it leaks, and whether a test has undone it.
pub type Cells = [u8; CELLS + 2];

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// The site runs, and its mutant gives the same value.
    Same(usize),
    /// The mutant gives another value, which nothing checks.
    Unchecked(usize),
    Checked(usize),
    /// The check fails only while the cell is, or is not, empty.
    CheckedIf {
        site: usize,
        cell: usize,
        is_empty: bool,
    },
    /// Writes 1 to the cell, or 2 under the site's mutant.
    Store {
        site: Option<usize>,
        cell: usize,
    },
    /// The same if the cell is empty, as a cache does. Otherwise the site does not run.
    Fill {
        site: usize,
        cell: usize,
    },
    Clear(usize),
    /// Passes only if the cell holds this, plus one under the site's mutant.
    Expect {
        site: Option<usize>,
        cell: usize,
        value: u8,
    },
    /// The mutant leaks.
    Leak(usize),
    /// Fails under the mutant of a site that ran at load time.
    UseConstant(usize),
    /// Gives that site's variable its usual value, which only such a mutant makes a change.
    ResetConstant(usize),
    /// Leaks under such a mutant.
    LeakConstant(usize),
    /// The mutant makes a loop far longer.
    Loop {
        site: usize,
        is_endless: bool,
    },
    /// Fails if another worker's trial has the port.
    UsePort,
    /// Fails by chance, half of the time.
    Flake,
}

impl Step {
    /// The load-time site whose value it uses.
    pub fn constant(self) -> Option<usize> {
        match self {
            Self::UseConstant(site) | Self::ResetConstant(site) | Self::LeakConstant(site) => Some(site),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub sites: usize,
    pub load_time_sites: Vec<usize>,
    /// Those of them for which the trace tells which tests use their values.
    pub with_audience: Vec<usize>,
    /// Load-time sites, each with a test whose code seems to use its value.
    pub users: Vec<(usize, usize)>,
    pub tests: Vec<Vec<Step>>,
    pub suite_time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Passed,
    Failed,
    LostThePort,
    Looped,
    Endless,
}

/// The circumstances of one test's run.
pub struct Run<'r> {
    pub on: &'r [usize],
    /// The mutants that were on while the code loaded.
    pub loaded_with: &'r [usize],
    pub stops_loops: bool,
    pub is_port_taken: bool,
    /// Flaky tests pass without it.
    pub chance: Option<&'r mut Rng>,
    /// Each hit, and whether its mutant changes a value there.
    pub hits: Vec<(usize, bool)>,
}

impl<'r> Run<'r> {
    pub fn plain(on: &'r [usize]) -> Self {
        Self { on, loaded_with: on, stops_loops: false, is_port_taken: false, chance: None, hits: Vec::new() }
    }

    fn hit(&mut self, site: usize) -> bool {
        self.hits.push((site, true));
        self.on.contains(&site)
    }

    pub fn test(&mut self, steps: &[Step], cells: &mut Cells) -> End {
        steps
            .iter()
            .map(|&step| self.step(step, cells))
            .find(|&end| end != End::Passed)
            .unwrap_or(End::Passed)
    }

    fn step(&mut self, step: Step, cells: &mut Cells) -> End {
        let fails = match step {
            Step::Checked(site) => self.hit(site),
            Step::CheckedIf { site, cell, is_empty } => self.hit(site) && (cells[cell] == 0) == is_empty,
            Step::Expect { site, cell, value } => {
                cells[cell] != value + u8::from(site.is_some_and(|site| self.hit(site)))
            }
            Step::UseConstant(site) => self.loaded_with.contains(&site) && cells[RESET] == 0,
            Step::Flake => self.chance.as_mut().is_some_and(|chance| chance.bool()),
            Step::UsePort if self.is_port_taken => return End::LostThePort,
            Step::Loop { site, is_endless } if self.hit(site) && (is_endless || self.stops_loops) => {
                return if self.stops_loops { End::Looped } else { End::Endless };
            }
            _ => false,
        };
        match step {
            Step::Same(site) => self.hits.push((site, false)),
            Step::Unchecked(site) => drop(self.hit(site)),
            Step::Store { site, cell } => cells[cell] = 1 + u8::from(site.is_some_and(|site| self.hit(site))),
            Step::Fill { site, cell } if cells[cell] == 0 => cells[cell] = 1 + u8::from(self.hit(site)),
            Step::Clear(cell) => cells[cell] = 0,
            Step::ResetConstant(site) => cells[RESET] |= u8::from(self.loaded_with.contains(&site)),
            Step::LeakConstant(site) => cells[CELLS] |= u8::from(self.loaded_with.contains(&site)),
            Step::Leak(site) => cells[CELLS] |= u8::from(self.hit(site)),
            _ => {}
        }
        if fails { End::Failed } else { End::Passed }
    }
}

impl Program {
    /// Whether the whole suite notices the mutant, by the definition of a verdict.
    pub fn notices(&self, mutant: usize) -> bool {
        let (on, mut cells) = ([mutant], Cells::default());
        let is_flaky = |test: &Vec<Step>| test.iter().any(|step| matches!(step, Step::Flake));
        self.tests.iter().any(|test| Run::plain(&on).test(test, &mut cells) != End::Passed && !is_flaky(test))
    }

    pub fn random(random: &mut Rng) -> Self {
        let sites = random.usize(4..40);
        let load_time_sites: Vec<usize> = (0..sites / 6).collect();
        let (statefulness, mut cells) = (random.choice([0, 1, 3, 8]).unwrap(), Cells::default());
        let mut tests = Vec::new();
        for _ in 0..random.usize(1..16) {
            let mut steps = Vec::new();
            for _ in 0..random.usize(1..7) {
                let (site, cell) = (random.usize(load_time_sites.len()..sites), random.usize(..CELLS));
                let maybe_site = random.bool().then_some(site);
                let step = match (random.usize(..10) < statefulness, random.usize(..12)) {
                    (true, 0..3) => Step::Store { site: maybe_site, cell },
                    (true, 3..5) => Step::Fill { site, cell },
                    (true, 5) => Step::Clear(cell),
                    (true, 6..9) => Step::Expect { site: maybe_site, cell, value: cells[cell] },
                    (true, _) => Step::CheckedIf { site, cell, is_empty: random.bool() },
                    (false, 0..2) => Step::Same(site),
                    (false, 2..4) => Step::Checked(site),
                    (false, 4) => Step::Leak(site),
                    (false, 5) if random.bool() => Step::Expect { site: None, cell: CELLS, value: 0 },
                    (false, 5) => Step::UsePort,
                    (false, 6) if !load_time_sites.is_empty() => {
                        random.choice([Step::UseConstant, Step::LeakConstant]).unwrap()(
                            site % load_time_sites.len(),
                        )
                    }
                    (false, 7) if random.bool() => Step::Loop { site, is_endless: random.bool() },
                    (false, _) => Step::Unchecked(site),
                };
                Run::plain(&[]).test(&[step], &mut cells);
                steps.push(step);
            }
            tests.push(steps);
        }
        Self {
            sites,
            with_audience: load_time_sites.iter().copied().filter(|_| random.bool()).collect(),
            load_time_sites,
            users: Vec::new(),
            tests,
            suite_time: Duration::from_secs(random.choice([1, 600]).unwrap()) / 10,
        }
    }
}
