//! The configuration of `pitest-maven` in a POM.

use mutandis_core::{Result, pattern};
use regex::Captures;
use roxmltree::Node;

use super::{Document, Setting};

pub fn settings(pom: &Document) -> Result<Vec<Setting>> {
    let tree = roxmltree::Document::parse(&pom.text)
        .map_err(|cause| pom.at_line(cause.pos().row as usize, &cause.to_string()))?;
    let is_pit = |node: &Node| {
        node.has_tag_name("plugin")
            && node.children().any(|own| own.has_tag_name("artifactId") && text(own) == "pitest-maven")
    };
    let properties: Vec<Node> = tree
        .root_element()
        .children()
        .filter(|own| own.has_tag_name("properties"))
        .flat_map(elements)
        .collect();
    let property = pattern(r"\$\{([^}]*)\}");
    let lookup = |found: &Captures| {
        let of_the_project = || {
            let name = found[1].strip_prefix("project.")?;
            elements(tree.root_element()).find(|own| own.has_tag_name(name))
        };
        properties
            .iter()
            .copied()
            .find(|own| own.has_tag_name(&found[1]))
            .or_else(of_the_project)
            .map_or(found[0].to_owned(), text)
    };
    let setting = |node: Node| {
        // A list is elements of any name, or one text with commas.
        let items = if elements(node).next().is_some() {
            elements(node).map(text).collect::<Vec<_>>().join(",")
        } else {
            text(node)
        };
        let items = property.replace_all(&items, &lookup);
        let values = items.split(',').map(|own| own.trim().to_owned()).filter(|own| !own.is_empty());
        (node.tag_name().name().to_owned(), (!items.contains("${")).then(|| values.collect()))
    };
    let configurations = tree
        .descendants()
        .filter(is_pit)
        .flat_map(|own| own.descendants())
        .filter(|own| own.has_tag_name("configuration"));
    Ok(configurations.flat_map(elements).map(setting).collect())
}

fn elements<'a, 'i>(node: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(Node::is_element)
}

fn text(node: Node) -> String {
    node.children().filter(Node::is_text).filter_map(|own| own.text()).collect::<String>().trim().to_owned()
}
