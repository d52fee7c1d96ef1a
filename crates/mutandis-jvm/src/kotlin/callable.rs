//! How Kotlin code calls what a class file shows as a plain method.

use super::syntax::{Node, Tree};

#[derive(Default)]
pub struct Callables(Vec<Callable>);

pub struct Callable {
    pub name: String,
    /// The class's own name. Empty at top level.
    owner: String,
    pub is_property: bool,
    pub is_extension: bool,
    pub is_nullable: bool,
    /// Each with whether it has a default.
    pub parameters: Vec<(String, bool)>,
}

impl Callables {
    pub fn add(&mut self, text: &str) {
        let Ok(tree) = Tree::parse(text) else { return };
        for node in tree.root().descendants().filter(|node| !node.parent_is("statements")) {
            let (name, list) = match node.kind() {
                "function_declaration" => (node.name(), node.find("function_value_parameters")),
                "secondary_constructor" => (Some("<init>"), node.find("function_value_parameters")),
                "primary_constructor" => (Some("<init>"), Some(node)),
                "property_declaration" | "class_parameter" => (node.name(), None),
                _ => continue,
            };
            let owner = node
                .ancestors()
                .find(|own| own.is_any(&["class_declaration", "object_declaration", "companion_object"]));
            let all: Vec<Node> = list.into_iter().flat_map(Node::children).collect();
            let parameter = |(at, own): (usize, &Node)| {
                let has_default = own.find("=").is_some() || all.get(at + 1).is_some_and(|next| next.is("="));
                Some((own.name()?.to_owned(), has_default))
                    .filter(|_| own.is_any(&["parameter", "class_parameter"]))
            };
            self.0.push(Callable {
                name: name.unwrap_or_default().to_owned(),
                owner: owner.map_or("", |own| own.name().unwrap_or("Companion")).to_owned(),
                is_property: list.is_none(),
                is_extension: node.find(".").is_some() || node.find("receiver_type").is_some(),
                is_nullable: node.declared_type().is_some_and(|written| written.text().ends_with('?')),
                parameters: all.iter().enumerate().filter_map(parameter).collect(),
            });
        }
    }

    /// The variable that tells the recorder and the replayer of the extensions that have defaults.
    pub fn extensions(&self) -> (String, String) {
        let all = self
            .0
            .iter()
            .filter(|own| own.is_extension && own.parameters.iter().any(|parameter| parameter.1));
        (
            "MUTANDIS_EXTENSIONS".into(),
            all.map(|own| format!("{}/{} ", own.name, own.parameters.len() + 1)).collect(),
        )
    }

    /// The declaration of a method of the class `owner`, and whether it is at top level.
    pub fn find(
        &self,
        owner: &str,
        method: &str,
        parameters: usize,
        is_static: bool,
    ) -> Option<(&Callable, bool)> {
        let is_it = |own: &&Callable| {
            let given = parameters.checked_sub(own.is_extension.into());
            let accesses =
                |start| method.strip_prefix(start).is_some_and(|rest| rest.eq_ignore_ascii_case(&own.name));
            match own.is_property {
                true if given == Some(0) => accesses("get") || method == own.name,
                true => given == Some(1) && accesses("set"),
                false => own.name == method && given == Some(own.parameters.len()),
            }
        };
        let owners = [owner, "Companion", ""].into_iter().take(if is_static { 3 } else { 1 });
        let found =
            owners.flat_map(|owner| self.0.iter().filter(move |own| own.owner == owner)).find(is_it)?;
        Some((found, found.owner.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nullable_receiver_and_a_null_default_are_seen() {
        let mut all = Callables::default();
        all.add("object O {\n    fun A?.f(\n        a: Any? = null,\n        b: String = \"\",\n    ): Int = 1\n}\n");
        assert_eq!(
            all.find("O", "f", 3, false).unwrap().0.parameters,
            [("a".into(), true), ("b".into(), true)]
        );
    }

    #[test]
    fn extensions_properties_and_defaults_are_found_by_their_methods() {
        let mut all = Callables::default();
        all.add("class A(val size: Int, name: String = \"\") {\n    fun f(a: Int, b: Int = 2): A? = null\n}\nval A?.half get() = 1\nfun A.g(c: Int) {}\n");
        let find = |owner, method, count| all.find(owner, method, count, owner == "AKt").unwrap().0;
        assert_eq!(find("A", "<init>", 2).parameters, [("size".into(), false), ("name".into(), true)]);
        assert!(
            find("A", "f", 2).is_nullable
                && find("A", "f", 2).parameters[1].1
                && find("A", "getSize", 0).is_property
        );
        assert!(find("AKt", "getHalf", 1).is_extension && find("AKt", "g", 2).is_extension);
    }
}
