//! Finding the mutants that ids stand for.

use mutandis_core::backend::Backend;
use mutandis_core::observer::Observer;
use mutandis_core::report::{Report, fingerprint};
use mutandis_core::{Error, Mutant, Result, Selection, SourceFile, Strength};
use mutandis_engine::discovery::{self, Scope};
use mutandis_report::human;

use crate::project::{Next, Project};

const NEAR_MATCHES: usize = 5;

/// Mutants of one back end.
pub struct Located<'p> {
    pub backend: &'p dyn Backend,
    pub sources: Vec<SourceFile>,
    pub mutants: Vec<Mutant>,
}

/// In the order of their back ends, and then as given. An id from the `last` run needs no search while
/// its file is unchanged. Any other is looked for in the whole project, with every operator.
pub fn locate<'p>(
    project: &'p Project,
    last: Option<&Report>,
    ids: &[String],
    observer: &dyn Observer,
) -> Result<Vec<Located<'p>>> {
    let backends = || project.backends.iter().map(AsRef::as_ref);
    let located = |backend| Located {
        backend,
        sources: discovery::sources(&project.root, &project.inventory, backend).0,
        mutants: Vec::new(),
    };
    let mut all: Vec<Located> = backends().map(located).collect();
    let known: Vec<&Mutant> =
        last.iter().flat_map(|report| &report.mutants).map(|judged| &judged.mutant).collect();
    let mut current: Option<Vec<Mutant>> = None;
    for id in ids {
        let earlier = unique(&known, id)?;
        let is_intact = |mutant: &&Mutant| {
            let source = all.iter().flat_map(|own| &own.sources).find(|source| source.path == mutant.file);
            source.zip(last).is_some_and(|(source, last)| {
                last.files.get(&source.path) == Some(&fingerprint(source)) && source.span_of(mutant).is_some()
            })
        };
        let mutant = match (earlier.filter(is_intact), &mut current) {
            (Some(mutant), _) => mutant.clone(),
            (None, Some(current)) => among(project, current, id, earlier)?,
            (None, current) => among(project, current.insert(every_mutant(project, observer)?), id, earlier)?,
        };
        let holds = |own: &&mut Located| own.sources.iter().any(|source| source.path == mutant.file);
        let home = all.iter_mut().find(holds).ok_or_else(|| Error::internal("a mutant has no source"))?;
        home.mutants.extend(home.mutants.iter().all(|own| own.id != mutant.id).then_some(mutant));
    }
    all.retain(|own| !own.mutants.is_empty());
    Ok(all)
}

/// For one id, there is one back end with one mutant.
pub fn locate_one<'p>(
    project: &'p Project,
    last: Option<&Report>,
    id: &str,
    observer: &dyn Observer,
) -> Result<Located<'p>> {
    locate(project, last, &[id.to_owned()], observer).map(|mut all| all.remove(0))
}

fn every_mutant(project: &Project, observer: &dyn Observer) -> Result<Vec<Mutant>> {
    let found = project.discover_with(
        &Scope::new(Vec::new(), &[], &[])?,
        &Selection::set(Strength::All),
        Next::NoWeaving,
        &|_| None,
        observer,
    )?;
    Ok(found.into_iter().flat_map(|(_, discovered)| discovered.findings.mutants).collect())
}

fn listed<'m>(heading: &str, mutants: impl IntoIterator<Item = &'m Mutant>) -> String {
    let lines =
        mutants.into_iter().take(NEAR_MATCHES).map(|own| format!("\n    {}", human::listed(own, usize::MAX)));
    std::iter::once(heading.to_owned()).chain(lines).collect()
}

fn unique<'m>(mutants: &[&'m Mutant], start: &str) -> Result<Option<&'m Mutant>> {
    let matches: Vec<&Mutant> =
        mutants.iter().copied().filter(|own| own.id.as_str().starts_with(start)).collect();
    if matches.len() < 2 && !start.is_empty() {
        return Ok(matches.first().copied());
    }
    Err(Error::input(format!("{} mutants have an id that starts with `{start}`", matches.len()))
        .help(listed("give more of the id, as in:", matches)))
}

/// `earlier` is what the id stood for in the last run.
fn among(project: &Project, current: &[Mutant], id: &str, earlier: Option<&Mutant>) -> Result<Mutant> {
    let mut current: Vec<&Mutant> = current.iter().collect();
    if let Some(found) = unique(&current, earlier.map_or(id, |own| own.id.as_str()))? {
        return Ok(found.clone());
    }
    let Some(earlier) = earlier else {
        current.sort_by_cached_key(|own| strsim::damerau_levenshtein(id, own.id.prefix(id.len())));
        current.truncate(3);
        let advice = "its code may have changed; `mutandis list` shows the current ids";
        let help = if current.is_empty() {
            advice.into()
        } else {
            listed(&format!("{advice}. The nearest are:"), current)
        };
        return Err(
            Error::input(format!("no mutant has the id `{id}` in {}", project.root.display())).help(help)
        );
    };
    current.retain(|own| own.file == earlier.file);
    current.sort_by_key(|own| (own.function != earlier.function, own.line.abs_diff(earlier.line)));
    let was = format!("{} {}", human::place(earlier), human::change(earlier));
    let help = if current.is_empty() {
        "use `mutandis run` again".into()
    } else {
        listed("the nearest mutants now are:", current)
    };
    Err(Error::input(format!(
        "the code of {} has changed since the last run, where it was {was}",
        earlier.id
    ))
    .help(help))
}
