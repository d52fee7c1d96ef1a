//! `decorator-removal`: a decorator goes.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::candidate::{Candidate, Host};
use crate::syntax::{Site, parts};

/// These only speak to type checkers.
const FOR_TYPES: &[&str] = &["final", "override", "runtime_checkable"];

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let value = *parts(site.node).first().filter(|_| site.kind() == "decorator")?;
    if site.text_of(value).rsplit('.').next().is_some_and(|name| FOR_TYPES.contains(&name)) {
        return None;
    }
    let edit = site.node.start_byte()..value.end_byte();
    let says = format!("{} is removed", excerpt(&site.file[edit.clone()]));
    let candidate = Candidate::spanning(Operator::DecoratorRemoval, site, edit, "").says(says);
    Some(vec![Candidate { host: Host::Expression(value.start_byte(), value.end_byte()), ..candidate }])
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn its_line_is_left_blank() {
        assert_mutants(
            "class A:\n  @cache(size)  # Why.\n  @final\n  def f(): pass\n",
            "decorator-removal",
            &["# Why."],
        );
    }
}
