//! Values and the names of classes, as Java or Kotlin writes them.

use mutandis_core::evidence::draft::quoted;
use mutandis_core::evidence::value::{Form, Value};

use super::code::Speller;
use crate::java::syntax::is_primitive;
use crate::language::Language;

const KOTLIN_NAMES: &[(&str, &str)] = &[
    ("java.lang.Object", "Any"),
    ("java.lang.Integer", "Int"),
    ("java.lang.Character", "Char"),
    ("java.lang.Iterable", "Iterable<*>"),
    ("java.lang.Comparable", "Comparable<*>"),
    ("java.util.Collection", "Collection<*>"),
    ("java.util.Iterator", "Iterator<*>"),
    ("java.util.List", "List<*>"),
    ("java.util.Set", "Set<*>"),
    ("java.util.Map", "Map<*, *>"),
    ("java.util.Optional", "java.util.Optional<*>"),
];

pub fn capitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

impl Speller<'_> {
    pub fn is_kotlin(&self) -> bool {
        self.language == Language::Kotlin
    }

    /// `name` is a class's binary name. The file gets an import for it, unless that would clash.
    pub fn class(&self, name: &str) -> String {
        match (name.strip_suffix("[]"), KOTLIN_NAMES.iter().find(|own| own.0 == name)) {
            (_, Some((_, own))) if self.is_kotlin() => return (*own).into(),
            (Some(item), _) if !self.is_kotlin() => return format!("{}[]", self.class(item)),
            (Some(item), _) if is_primitive(item) => return format!("{}Array", capitalised(item)),
            (Some(item), _) => return format!("Array<{}>", self.class(item)),
            _ if is_primitive(name) => return if self.is_kotlin() { capitalised(name) } else { name.into() },
            _ => {}
        }
        let (package, simple) = name.rsplit_once('.').unwrap_or(("", name));
        let outermost = name.split('$').next().unwrap_or(name);
        let is_in_scope =
            ["", "java.lang", "kotlin", &self.package].contains(&package) || self.import(outermost, false);
        if is_in_scope { simple } else { name }.replace('$', ".")
    }

    pub fn text(&self, text: &str, quote: char) -> String {
        let escape = |letter: char| {
            letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
        };
        let code = quoted(text, quote, escape);
        if self.is_kotlin() { code.replace('$', "\\$") } else { code }
    }

    fn number(&self, digits: String, kind: &str) -> String {
        match (kind, self.is_kotlin()) {
            ("long", true) if digits == i64::MIN.to_string() => "Long.MIN_VALUE".into(),
            ("int", true) if digits == i32::MIN.to_string() => "Int.MIN_VALUE".into(),
            ("long", _) => digits + "L",
            ("float", _) => digits + "f",
            ("byte" | "short", false) => format!("({kind}) {digits}"),
            ("byte" | "short", true) => format!("({digits}).to{}()", capitalised(kind)),
            _ => digits,
        }
    }

    pub fn list(&self, items: &[Value]) -> Option<String> {
        Some(items.iter().map(|item| self.literal(item)).collect::<Option<Vec<_>>>()?.join(", "))
    }

    /// A name with no field is the class of an exception.
    pub fn literal(&self, value: &Value) -> Option<String> {
        Some(match &value.form {
            Form::Null => "null".into(),
            Form::Boolean(own) => own.to_string(),
            Form::Integer(own) => self.number(own.to_string(), &value.kind),
            Form::Float(own) => self.number(format!("{own:?}"), &value.kind),
            Form::Character(own) => self.text(&own.to_string(), '\''),
            Form::Text(own) => self.text(own, '"'),
            Form::Named(name) => match name.split_once('#') {
                None => self.class(name),
                Some((owner, "class")) if self.is_kotlin() => format!("{}::class.java", self.class(owner)),
                Some((owner, "INSTANCE" | "Companion")) if self.is_kotlin() => self.class(owner),
                Some((owner, field)) => format!("{}.{field}", self.class(owner)),
            },
            Form::Items(items) => self.collection(&value.kind, items)?,
            Form::Pairs(items) => self.map(items)?,
            Form::Made(number) => self.results.get(*number)?.code.clone(),
            Form::Omitted | Form::Object => return None,
        })
    }

    fn collection(&self, kind: &str, items: &[Value]) -> Option<String> {
        let (all, is_set) = (self.list(items)?, kind == "java.util.Set");
        let as_list = || format!("{}.asList({all})", self.class("java.util.Arrays"));
        Some(match (kind.strip_suffix("[]"), self.language) {
            (Some(_), Language::Java) => format!("new {} {{{all}}}", self.class(kind)),
            (Some(item), Language::Kotlin) if is_primitive(item) => format!("{item}ArrayOf({all})"),
            (Some(item), Language::Kotlin) if items.is_empty() => format!("arrayOf<{}>()", self.class(item)),
            (Some(_), Language::Kotlin) => format!("arrayOf({all})"),
            (None, Language::Kotlin) if items.is_empty() => {
                format!("empty{}<Nothing>()", if is_set { "Set" } else { "List" })
            }
            (None, Language::Kotlin) => format!("{}Of({all})", if is_set { "set" } else { "list" }),
            (None, Language::Java) if is_set => {
                format!("new {}<>({})", self.class("java.util.LinkedHashSet"), as_list())
            }
            (None, Language::Java) if items.is_empty() => {
                format!("{}.emptyList()", self.class("java.util.Collections"))
            }
            (None, Language::Java) if all == "null" => {
                format!("{}.singletonList(null)", self.class("java.util.Collections"))
            }
            (None, Language::Java) => as_list(),
        })
    }

    fn map(&self, items: &[Value]) -> Option<String> {
        let pair =
            |pair: &[Value]| Some(format!("{} to {}", self.literal(&pair[0])?, self.literal(&pair[1])?));
        Some(match (self.language, items.len()) {
            (Language::Kotlin, 0) => "emptyMap<String, Nothing>()".into(),
            (Language::Kotlin, _) => {
                format!("mapOf({})", items.chunks_exact(2).map(pair).collect::<Option<Vec<_>>>()?.join(", "))
            }
            (Language::Java, 0) => format!("{}.emptyMap()", self.class("java.util.Collections")),
            (Language::Java, 2) => {
                format!("{}.singletonMap({})", self.class("java.util.Collections"), self.list(items)?)
            }
            (Language::Java, _) => format!("{}.of({})", self.class("java.util.Map"), self.list(items)?),
        })
    }
}
