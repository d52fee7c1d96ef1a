//! Calls as Java or Kotlin code, for one test file.

use std::cell::RefCell;
use std::sync::LazyLock;

use mutandis_core::evidence::call::{Call, Check};
use mutandis_core::evidence::catalogue::{Catalogue, Signature};
use mutandis_core::evidence::draft::fresh_name;
use mutandis_core::evidence::value::{Form, Value};
use mutandis_core::pattern;
use regex::{Captures, Regex};

use super::host::{imports_of, package_of};
use crate::java::lexing::bare_code;
use crate::java::syntax::is_primitive;
use crate::kotlin::callable::Callables;
use crate::language::Language;

static CLASS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.$]+"));
const RESERVED: &[&str] =
    &["object", "class", "interface", "enum", "package", "default", "long", "double", "thrown", "it"];
/// Methods of the JDK that Kotlin shows as properties.
const PROPERTIES: &[(&str, &str)] = &[
    ("size", "size"),
    ("length", "length"),
    ("keySet", "keys"),
    ("entrySet", "entries"),
    ("values", "values"),
    ("getMessage", "message"),
    ("getCause", "cause"),
    ("getKey", "key"),
    ("getValue", "value"),
    ("name", "name"),
    ("ordinal", "ordinal"),
];

pub struct Speller<'a> {
    pub language: Language,
    pub package: String,
    pub catalogue: &'a Catalogue,
    callables: &'a Callables,
    present: Vec<String>,
    /// Each name to import, and whether it is a static member's.
    pub lacking: RefCell<Vec<(String, bool)>>,
    /// Of the calls so far.
    pub results: Vec<Spelled>,
}

pub struct Spelled {
    pub code: String,
    /// As it is declared.
    pub kind: String,
    is_nullable: bool,
}

/// `o` is for overloaded, `v` for a variable number of arguments, `t` for a `throws` clause, and `k` for Kotlin.
pub fn has_flag(signature: &Signature, flag: char) -> bool {
    signature.note.split(' ').next().is_some_and(|flags| flags.contains(flag))
}

impl<'a> Speller<'a> {
    pub fn new(language: Language, host: &str, callables: &'a Callables, catalogue: &'a Catalogue) -> Self {
        let code = bare_code(host);
        let present = imports_of(&code).into_iter().map(|(_, name)| name).collect();
        Self {
            language,
            package: package_of(&code),
            catalogue,
            callables,
            present,
            lacking: RefCell::default(),
            results: Vec::new(),
        }
    }

    /// Returns whether its last part then stands for `name`.
    pub fn import(&self, name: &str, is_member: bool) -> bool {
        let (holder, last) = name.rsplit_once('.').unwrap_or_default();
        let mut lacking = self.lacking.borrow_mut();
        let all = || self.present.iter().chain(lacking.iter().map(|(own, _)| own));
        if let Some(same) = all().find(|own| own.rsplit('.').next() == Some(last)) {
            return same == name;
        }
        if !all().any(|own| own.strip_suffix(".*") == Some(holder)) && holder != self.package {
            lacking.push((name.to_owned(), is_member));
        }
        true
    }

    /// The statements for all but the last call, and that call.
    pub fn statements(&mut self, check: &Check) -> Option<(Vec<String>, Spelled)> {
        let (mut lines, mut taken) = (Vec::new(), RESERVED.iter().map(|&word| word.to_owned()).collect());
        let end = if self.is_kotlin() { "" } else { ";" };
        for (number, call) in check.calls.iter().enumerate() {
            let signature = self.catalogue.get(&call.callee)?;
            let mut spelled = self.call(call, signature)?;
            if number + 1 == check.calls.len() {
                return Some((lines, spelled));
            } else if check.uses_of(number) == 0 {
                lines.push(format!("{}{end}", spelled.code));
            } else if !check.is_inlined(number) {
                let name = fresh_name(&variable_for(&signature.result), &mut taken);
                let written = signature.note.split_once(' ')?.1;
                let head = match self.language {
                    Language::Java => {
                        CLASS.replace_all(written, |found: &Captures| self.class(&found[0])).into_owned()
                    }
                    Language::Kotlin => "val".into(),
                };
                lines.push(format!(
                    "{head} {name} = {}{end}",
                    std::mem::replace(&mut spelled.code, name.clone())
                ));
            }
            self.results.push(spelled);
        }
        None
    }

    /// `value`, where the kind `wanted` is declared. With `is_exact`, its type must choose among overloads.
    fn argument(&self, value: &Value, wanted: &str, is_exact: bool) -> Option<String> {
        let code = self.literal(value)?;
        let made = if let Form::Made(number) = value.form { self.results.get(number) } else { None };
        let kind = made.map_or(value.kind.as_str(), |made| &made.kind);
        let is_widened = is_exact
            && kind != wanted
            && !is_primitive(wanted)
            && (made.is_none() || wanted == "java.lang.Object");
        let is_cast = made.is_some() && !self.catalogue.fits(kind, wanted) || is_widened;
        Some(match self.language {
            Language::Java if is_cast && code.starts_with(['-', '(']) => {
                format!("({}) ({code})", self.class(wanted))
            }
            Language::Java if is_cast => format!("({}) {code}", self.class(wanted)),
            Language::Kotlin if is_cast && value.form == Form::Null => {
                format!("null as {}?", self.class(wanted))
            }
            Language::Kotlin if is_cast && !matches!(value.form, Form::Items(_) | Form::Pairs(_)) => {
                format!("{code} as {}", self.class(wanted))
            }
            Language::Kotlin if made.is_some_and(|made| made.is_nullable) => code + "!!",
            _ => code,
        })
    }

    fn receiver(&self, value: &Value, wanted: &str, is_exact: bool) -> Option<String> {
        let code = self.argument(value, wanted, is_exact)?;
        let is_loose = code.starts_with(['(', '-']) || self.is_kotlin() && bare_code(&code).contains(" as ");
        Some(if is_loose { format!("({code})") } else { code })
    }

    /// Those from `first` on. `names` are Kotlin's, each with whether it has a default.
    fn arguments(
        &self,
        call: &Call,
        signature: &Signature,
        first: usize,
        names: &[(String, bool)],
    ) -> Option<String> {
        let (mut parts, mut by_name) = (Vec::new(), false);
        for (at, (value, parameter)) in
            call.arguments.iter().zip(&signature.parameters).enumerate().skip(first)
        {
            let is_rest = has_flag(signature, 'v') && at + 1 == call.arguments.len();
            let label = if by_name { format!("{} = ", names.get(at - first)?.0) } else { String::new() };
            match &value.form {
                Form::Omitted => by_name = names.get(at - first).filter(|own| own.1)?.1,
                Form::Items(items)
                    if is_rest
                        && !by_name
                        && (self.is_kotlin() || items.iter().all(|own| own.form != Form::Null)) =>
                {
                    parts.extend((!items.is_empty()).then_some(self.list(items)?))
                }
                _ => parts.push(
                    label + &self.argument(value, &parameter.kind, has_flag(signature, 'o') || is_rest)?,
                ),
            }
        }
        Some(parts.join(", "))
    }

    fn call(&self, call: &Call, signature: &Signature) -> Option<Spelled> {
        let mut parts = call.callee.split('#');
        let (owner, method) = (parts.next()?, parts.next()?);
        let (code, is_nullable) = match self.language {
            Language::Kotlin => self.kotlin_call(call, signature, owner, method.split('$').next()?)?,
            Language::Java => {
                let arguments = self.arguments(call, signature, signature.has_receiver().into(), &[])?;
                let start = match method {
                    "<init>" => format!("new {}", self.class(owner)),
                    _ if signature.has_receiver() => {
                        format!("{}.{method}", self.receiver(&call.arguments[0], owner, false)?)
                    }
                    _ => format!("{}.{method}", self.class(owner)),
                };
                (format!("{start}({arguments})"), false)
            }
        };
        Some(Spelled { code, kind: signature.result.clone(), is_nullable })
    }

    /// With whether its result may be null.
    fn kotlin_call(
        &self,
        call: &Call,
        signature: &Signature,
        owner: &str,
        method: &str,
    ) -> Option<(String, bool)> {
        let (mut first, simple) = (usize::from(signature.has_receiver()), owner.rsplit(['.', '$']).next()?);
        let count = call.arguments.len() - first;
        let find = |method| {
            self.callables.find(simple, method, count, first == 0).filter(|_| has_flag(signature, 'k'))
        };
        let found = find(method);
        let names = found
            .or_else(|| find("<init>").filter(|_| method == "copy"))
            .map_or(&[][..], |(own, _)| &own.parameters);
        let name = found.map_or(method, |(own, _)| &own.name);
        let holder = match found {
            _ if method == "<init>" => {
                return Some((
                    format!("{}({})", self.class(owner), self.arguments(call, signature, 0, names)?),
                    false,
                ));
            }
            Some((own, is_top_level)) if own.is_extension || is_top_level => {
                // An extension in a class needs that class as a second receiver, unless it is an object.
                call.arguments[..first].iter().all(|own| matches!(own.form, Form::Named(_))).then_some(())?;
                let scope = if is_top_level { owner.rsplit_once('.').unwrap_or_default().0 } else { owner };
                self.import(format!("{}.{name}", scope.replace('$', ".")).trim_start_matches('.'), false);
                first += usize::from(own.is_extension);
                match own.is_extension {
                    true => {
                        self.receiver(
                            &call.arguments[first - 1],
                            &signature.parameters[first - 1].kind,
                            has_flag(signature, 'o'),
                        )? + "."
                    }
                    false => String::new(),
                }
            }
            _ if first == 1 => self.receiver(&call.arguments[0], owner, false)? + ".",
            _ => self.class(owner) + ".",
        };
        let arguments = self.arguments(call, signature, first, names)?;
        let is_mapped = found.is_none()
            && count == 0
            && first == 1
            && (has_flag(signature, 'k') || owner.starts_with("java."));
        let code = match (found, PROPERTIES.iter().find(|own| is_mapped && own.0 == method)) {
            (Some((own, _)), _) if own.is_property && arguments.is_empty() => format!("{holder}{name}"),
            (Some((own, _)), _) if own.is_property => format!("{holder}{name} = {arguments}"),
            (_, Some((_, property))) => format!("{holder}{property}"),
            _ => format!("{holder}{name}({arguments})"),
        };
        Some((code, found.is_some_and(|(own, _)| own.is_nullable)))
    }
}

/// Such as `jsonObject` for `org.json.JSONObject`.
fn variable_for(kind: &str) -> String {
    let simple = kind.rsplit(['.', '$']).next().unwrap_or(kind).replace("[]", "s");
    let capitals = simple.chars().take_while(char::is_ascii_uppercase).count();
    let (start, rest) =
        simple.split_at(if capitals > 1 && capitals < simple.len() { capitals - 1 } else { capitals });
    start.to_lowercase() + rest
}
