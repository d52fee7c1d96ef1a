//! `condition`: a condition is always true, or always false.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::candidate::Candidate;
use crate::syntax::Site;

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let is_condition = site.is_condition() && !site.parent_is(&["while_statement"]);
    // Later code needs the name that `:=` binds, and a script's guard is not the module's behaviour.
    if !is_condition
        || site.text().contains(":=")
        || site.text().starts_with("__name__")
        || ["true", "false"].contains(&site.kind())
    {
        return None;
    }
    let force = |value: &str| {
        Candidate::new(Operator::Condition, site, site.node, value).says(format!(
            "{} is always {}",
            excerpt(site.text()),
            value.to_lowercase()
        ))
    };
    Some(vec![force("True"), force("False")])
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn statements_expressions_and_comprehensions_all_have_conditions() {
        assert_mutants(
            "if(a): pass\nx = b if c else d\n[e for e in f if g]\nif h := i: pass\n",
            "condition",
            &[
                "if True: pass",
                "if False: pass",
                "x = b if True else d",
                "x = b if False else d",
                "[e for e in f if True]",
                "[e for e in f if False]",
            ],
        );
    }
}
