//! Default arguments that a trial can change in a function that is already loaded.
//!
//! Such a default is evaluated when its module loads, but only the calls of its function can notice it.

use std::ops::Range;

use crate::candidate::Host;
use crate::comparison::can_read_variables;
use crate::marks;
use crate::syntax::{Node, Site, parts};

#[derive(Clone, Debug)]
pub struct DefaultArgument {
    pub function: String,
    /// The function's first line, or that of its first decorator.
    pub line: usize,
    pub parameter: String,
    /// A literal.
    pub value: Range<usize>,
    /// What each call runs first.
    pub entry: Host,
}

pub fn around(site: Site) -> Option<DefaultArgument> {
    let value = site.outward().take_while(|outer| is_literal(outer.node)).last()?;
    let parameter = value.parent().filter(|parent| parent.kind().ends_with("default_parameter"))?;
    let function =
        parameter.parent()?.parent().filter(|function| function.kind() == "function_definition")?;
    let name = site.text_of(parameter.field("name")?);
    // A coroutine gets its arguments when it is called, and may be entered in another test.
    let is_plain = !function.text().starts_with("async") && can_read_variables(function);
    let is_patchable =
        is_plain && value.is_field("value") && site.functions().is_empty() && !name.starts_with("__");
    is_patchable.then_some(())?;
    Some(DefaultArgument {
        function: site.text_of(function.field("name")?).to_owned(),
        line: function.decorated().node.start_position().row + 1,
        parameter: name.to_owned(),
        value: value.node.byte_range(),
        entry: marks::entry(function)?,
    })
}

fn is_literal(node: Node) -> bool {
    match node.kind() {
        "integer" | "float" | "true" | "false" | "none" => true,
        "string" => parts(node).iter().all(|part| part.kind() != "interpolation"),
        "unary_operator" => parts(node).into_iter().all(is_literal),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::found;

    #[test]
    fn only_a_literal_of_a_function_that_its_call_enters_is_patched() {
        let text = "class A:\n  @wraps\n  def f(a=1, *, b: int = -2, c=[3]):\n    'doc'\n    g()\n\
                    def g(d=4):\n  yield\nh = lambda e=5: e\n";
        let defaults = found(text, "literal").mutants.into_iter().filter_map(|(_, place)| place.default);
        let described = defaults
            .map(|default| format!("{} {} {}", default.line, default.parameter, &text[default.value]));
        assert_eq!(Vec::from_iter(described), ["2 a 1", "2 b -2"]);
    }
}
