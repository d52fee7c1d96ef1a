//! The assertion that ends a test, in the library that its file uses.

use mutandis_core::evidence::call::{Check, Detail, Effect};
use mutandis_core::evidence::value::{Form, Value};

use super::code::{Spelled, Speller};
use super::literal::capitalised;
use crate::java::syntax::is_primitive;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    AssertJ,
    Kotest,
    KotlinTest,
    TestNg,
    Jupiter,
    JUnit4,
    JUnit3,
}

pub struct Asserter<'s, 'a> {
    pub speller: &'s Speller<'a>,
    pub library: Library,
    /// JUnit 4 has had it only since 4.13.
    pub has_assert_throws: bool,
    pub step: &'s str,
}

impl Library {
    pub fn of(host: &str) -> Option<Self> {
        let signs = [
            ("org.assertj.", Self::AssertJ),
            ("io.kotest.", Self::Kotest),
            ("kotlin.test.", Self::KotlinTest),
            ("org.testng.", Self::TestNg),
            ("org.junit.jupiter.", Self::Jupiter),
            ("org.junit.", Self::JUnit4),
            ("junit.framework.", Self::JUnit3),
        ];
        signs.into_iter().find(|(sign, _)| host.contains(sign)).map(|(_, library)| library)
    }

    fn holder(self, function: &str) -> &'static str {
        match self {
            Self::AssertJ => "org.assertj.core.api.Assertions",
            Self::Kotest if function == "shouldThrow" => "io.kotest.assertions.throwables",
            Self::Kotest => "io.kotest.matchers",
            Self::KotlinTest => "kotlin.test",
            Self::TestNg => "org.testng.Assert",
            Self::Jupiter => "org.junit.jupiter.api.Assertions",
            Self::JUnit4 => "org.junit.Assert",
            Self::JUnit3 => "junit.framework.TestCase",
        }
    }
}

impl Asserter<'_, '_> {
    fn function<'f>(&self, name: &'f str) -> &'f str {
        // A JUnit 3 test inherits them.
        if self.library != Library::JUnit3 {
            self.speller.import(&format!("{}.{name}", self.library.holder(name)), true);
        }
        name
    }

    fn end(&self) -> &'static str {
        if self.speller.is_kotlin() { "" } else { ";" }
    }

    fn equal(&self, actual: &str, expected: &str, more: &str) -> String {
        let code = match self.library {
            Library::AssertJ => format!("{}({actual}).isEqualTo({expected})", self.function("assertThat")),
            Library::Kotest => format!("{actual} {} {expected}", self.function("shouldBe")),
            Library::TestNg => format!("{}({actual}, {expected}{more})", self.function("assertEquals")),
            _ => format!("{}({expected}, {actual}{more})", self.function("assertEquals")),
        };
        code + self.end()
    }

    /// `quality` is `Null`, `NotNull`, `True` or `False`.
    fn is(&self, actual: &str, quality: &str) -> String {
        match (self.library, quality) {
            (Library::AssertJ, _) => {
                format!("{}({actual}).is{quality}(){}", self.function("assertThat"), self.end())
            }
            (Library::Kotest, "NotNull") => format!("{actual} {} null", self.function("shouldNotBe")),
            (Library::Kotest, _) => self.equal(actual, &quality.to_lowercase(), ""),
            _ => format!("{}({actual}){}", self.function(&format!("assert{quality}")), self.end()),
        }
    }

    fn returns(&self, call: &Spelled, value: &Value) -> Option<String> {
        let (speller, actual) = (self.speller, call.code.as_str());
        let is_junit =
            matches!(self.library, Library::Jupiter | Library::JUnit4 | Library::JUnit3 | Library::TestNg);
        Some(match &value.form {
            Form::Null => self.is(actual, "Null"),
            Form::Object => self.is(actual, "NotNull"),
            Form::Boolean(own) if call.kind == "boolean" => self.is(actual, &capitalised(&own.to_string())),
            Form::Float(_) if is_junit && is_primitive(&call.kind) && self.library != Library::Jupiter => {
                self.equal(
                    actual,
                    &speller.literal(value)?,
                    if call.kind == "float" { ", 0f" } else { ", 0.0" },
                )
            }
            Form::Items(_) if value.kind.ends_with("[]") && speller.is_kotlin() => {
                let list = speller.literal(&Value { kind: "java.util.List".into(), ..value.clone() })?;
                self.equal(&format!("{actual}?.toList()"), &list, "")
            }
            Form::Items(_) if value.kind.ends_with("[]") && is_junit && self.library != Library::TestNg => {
                format!("{}({}, {actual});", self.function("assertArrayEquals"), speller.literal(value)?)
            }
            // Between a number and its box, the overloads of `assertEquals` are ambiguous.
            _ if is_junit
                && !speller.is_kotlin()
                && is_primitive(&value.kind)
                && !is_primitive(&call.kind)
                && call.kind != "java.lang.Object" =>
            {
                self.equal(actual, &format!("(Object) ({})", speller.literal(value)?), "")
            }
            _ => self.equal(actual, &speller.literal(value)?, ""),
        })
    }

    fn throws(&self, call: &str, kind: &str, detail: Detail) -> Vec<String> {
        let (speller, step, is_kotlin) = (self.speller, self.step, self.speller.is_kotlin());
        let class = speller.class(kind);
        let token = format!("{class}{}", if is_kotlin { "::class.java" } else { ".class" });
        let lambda = if is_kotlin { format!(") {{ {call} }}") } else { format!(", () -> {call})") };
        let detail = match detail {
            Detail::Nothing => None,
            Detail::Message("") => {
                Some(self.is(if is_kotlin { "thrown.message" } else { "thrown.getMessage()" }, "Null"))
            }
            Detail::Message(own) => Some(self.equal(
                if is_kotlin { "thrown.message" } else { "thrown.getMessage()" },
                &speller.text(own, '"'),
                "",
            )),
            Detail::ExactClass => {
                Some(self.equal(if is_kotlin { "thrown.javaClass" } else { "thrown.getClass()" }, &token, ""))
            }
        };
        let throwing = match self.library {
            Library::KotlinTest => format!("{}<{class}> {{ {call} }}", self.function("assertFailsWith")),
            Library::Kotest => format!("{}<{class}> {{ {call} }}", self.function("shouldThrow")),
            Library::TestNg => format!("{}({token}{lambda}", self.function("expectThrows")),
            Library::Jupiter | Library::JUnit4 if self.has_assert_throws => {
                format!("{}({token}{lambda}", self.function("assertThrows"))
            }
            _ => {
                let failure = format!("{step}{}(\"expected {class}\"){}", self.function("fail"), self.end());
                let caught = if is_kotlin { format!("thrown: {class}") } else { format!("{class} thrown") };
                let inside = format!("{step}{}", detail.unwrap_or("// This is what happens today.".into()));
                return vec![
                    "try {".into(),
                    format!("{step}{call}{}", self.end()),
                    failure,
                    format!("}} catch ({caught}) {{"),
                    inside,
                    "}".into(),
                ];
            }
        };
        let holder = detail
            .as_ref()
            .map_or(String::new(), |_| format!("{} thrown = ", if is_kotlin { "val" } else { &class }));
        [format!("{holder}{throwing}{}", self.end())].into_iter().chain(detail).collect()
    }

    pub fn lines(&self, check: &Check, last: &Spelled) -> Option<Vec<String>> {
        Some(match &check.today {
            Effect::Returned(value) => vec![self.returns(last, value)?],
            Effect::Threw { kind, .. } => self.throws(&last.code, kind, check.detail()),
            _ => vec![format!("{}{}", last.code, self.end())],
        })
    }
}
