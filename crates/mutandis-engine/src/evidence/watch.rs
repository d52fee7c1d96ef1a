//! What a probe saw at a site during one run of the tests.

use std::collections::HashSet;

use mutandis_core::evidence::Difference;
use mutandis_core::process::decode_line;
use mutandis_core::secrets::masked_value;

const MOST_INPUTS: usize = 50;
const LONGEST_VALUE: usize = 60;

#[derive(Default)]
pub struct Watch {
    /// In the order in which they ran. Code outside any test has no name.
    tests: Vec<(String, Vec<Visit>)>,
    pub is_sampled: bool,
}

#[derive(Debug, PartialEq, Eq)]
struct Visit {
    inputs: String,
    /// Its digest and its text. Absent if the site threw, or is a statement.
    value: Option<(String, String)>,
}

impl Visit {
    fn shown(&self) -> String {
        self.value.as_ref().map_or("an exception".into(), |(_, text)| cut(text))
    }
}

fn cut(text: &str) -> String {
    text.char_indices().nth(LONGEST_VALUE).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

impl Watch {
    pub fn read(log: &str) -> Self {
        let mut watch = Self { tests: vec![Default::default()], is_sampled: false };
        let (mut test, mut open) = (0, Vec::new());
        for line in log.lines().map(decode_line) {
            let visits = &mut watch.tests[test].1;
            match (line[0].as_str(), &line[1..]) {
                ("test", [name]) => {
                    test = watch.tests.iter().rposition(|own| own.0 == *name).unwrap_or(watch.tests.len());
                    watch.tests.extend((test == watch.tests.len()).then(|| (name.clone(), Vec::new())));
                    open.clear();
                }
                ("before", [inputs, assumed @ ..]) => {
                    open.push(visits.len());
                    let value = assumed.first().map(|value| (value.clone(), masked_value(value)));
                    visits.push(Visit { inputs: masked_value(inputs), value });
                }
                ("after", [digest, text]) => open
                    .pop()
                    .into_iter()
                    .for_each(|at| visits[at].value = Some((digest.clone(), masked_value(text)))),
                ("more", _) => watch.is_sampled = true,
                _ => {}
            }
        }
        watch.tests.retain(|(_, visits)| !visits.is_empty());
        watch
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn tests(&self) -> Vec<String> {
        self.tests.iter().map(|(name, _)| name.clone()).filter(|name| !name.is_empty()).collect()
    }

    fn visits(&self) -> impl Iterator<Item = &Visit> {
        self.tests.iter().flat_map(|(_, visits)| visits)
    }

    pub fn inputs(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let all = self.visits().map(|visit| &visit.inputs).filter(|own| !own.is_empty() && seen.insert(*own));
        all.take(MOST_INPUTS).cloned().collect()
    }

    fn of(&self, test: &str) -> &[Visit] {
        self.tests.iter().find(|own| own.0 == test).map_or(&[], |own| &own.1)
    }

    /// Whether the site gave values that could be compared, and the same ones in both runs.
    pub fn is_surely_like(&self, other: &Self) -> bool {
        let is_like = |(test, own): &(String, Vec<Visit>)| {
            own.iter().map(|visit| &visit.value).eq(other.of(test).iter().map(|visit| &visit.value))
        };
        self.visits().any(|visit| visit.value.is_some())
            && self.visits().flat_map(|visit| &visit.value).all(|(digest, _)| !digest.is_empty())
            && self.tests.len() == other.tests.len()
            && self.tests.iter().all(is_like)
    }

    /// The first value that is the same `again`, and another under the mutant.
    pub fn difference(&self, mutated: &Self, again: &Self) -> Option<Difference> {
        self.tests.iter().find_map(|(test, visits)| {
            let runs = visits.iter().zip(mutated.of(test)).zip(again.of(test));
            let differs = |((own, mutated), again): &((&Visit, &Visit), &Visit)| {
                own.value != mutated.value && own.value == again.value
            };
            let ((own, mutated), _) = { runs }.find(differs)?;
            let (today, mutated) = (own.shown(), mutated.shown());
            Some(Difference { test: test.clone(), inputs: own.inputs.clone(), today, mutated })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn giving(values: &[&str]) -> Watch {
        let visits = values.iter().map(|value| format!("before\ta = 1\nafter\t{value}\t{value}\n"));
        Watch::read(&format!("test\tidle\ntest\tadds\n{}", visits.collect::<String>()))
    }

    #[test]
    fn a_value_that_varies_by_itself_is_no_difference() {
        let difference = giving(&["7", "4"]).difference(&giving(&["8", "5"]), &giving(&["9", "4"])).unwrap();
        assert_eq!([difference.test, difference.today, difference.mutated], ["adds", "4", "5"]);
    }

    #[test]
    fn values_are_the_same_only_if_all_could_be_compared() {
        assert!(giving(&["4", "5"]).is_surely_like(&giving(&["4", "5"])));
        assert!(!giving(&["4", "5"]).is_surely_like(&giving(&["5", "4"])));
        assert!(!giving(&["4", ""]).is_surely_like(&giving(&["4", ""])));
    }

    #[test]
    fn a_site_that_recurs_gets_its_values_inside_out() {
        let watch = Watch::read("before\tn = 2\nbefore\tn = 1\nafter\t1\t1\nafter\t3\t3\n");
        assert_eq!(watch.visits().map(Visit::shown).collect::<Vec<_>>(), ["3", "1"]);
        assert_eq!((watch.tests(), watch.inputs().len()), (Vec::new(), 2));
    }
}
