//! The encoding of a source file, as far as the build's own files tell it without a build.

use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use mutandis_core::source::Skipped;
use mutandis_core::{SourceFile, encoding, pattern};
use regex::Regex;

use crate::java::lexing::bare_code;
use crate::language::Language;

const BUILD_FILES: [&str; 4] = ["pom.xml", "build.gradle", "build.gradle.kts", "gradle.properties"];

/// The ways to tell javac an encoding, from the one that overrides the others.
static SETTINGS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"(?s)maven-compiler-plugin</artifactId>(?:[^<]|<[^/]|</[^p]|</p[^l])*?<encoding>\s*([^<\s]+)",
        r"<maven\.compiler\.encoding>\s*([^<\s]+)",
        r"<project\.build\.sourceEncoding>\s*([^<\s]+)",
        r#"(?:options\s*[.{]\s*encoding\s*(?:=|\.set\()?|['"]-encoding['"]\s*(?:,|<<))\s*['"]([^'"]+)"#,
        r"-Dfile\.encoding=([\w-]+)",
    ]
    .map(pattern)
});

/// A module's own setting goes before that of a module around it.
fn of_the_build(root: &Path, path: &str) -> Option<&'static Encoding> {
    let folders = Path::new(path).ancestors().skip(1);
    let files = folders.flat_map(|folder| BUILD_FILES.map(|name| root.join(folder).join(name)));
    let scripts: String =
        files.flat_map(std::fs::read).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    let value = SETTINGS.iter().find_map(|setting| Some(setting.captures(&scripts)?.get(1)?.as_str()))?;
    let property = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    let defined = |name| scripts.split(&format!("<{name}>")).nth(1)?.split('<').next();
    encoding::named(property.map_or(Some(value), defined)?.trim())
}

/// Kotlin's compiler takes no encoding.
fn of(root: &Path, path: &str, bytes: &[u8]) -> &'static Encoding {
    let is_java = Language::of(path) == Some(Language::Java);
    encoding::likeliest(bytes, || of_the_build(root, path).filter(|_| is_java))
}

/// A compiler that reads UTF-8 puts up with other bytes in comments and strings only.
pub fn read(root: &Path, path: &str) -> Result<SourceFile, Skipped> {
    let source = SourceFile::read(root, path, |bytes| Ok(of(root, path, bytes)))?;
    let is_refused = Language::of(path) == Some(Language::Kotlin)
        && !source.is_utf_8()
        && str::from_utf8(&source.encode(&bare_code(&source.text))).is_err();
    if is_refused { Err(Skipped::file(path, "it is not valid UTF-8")) } else { Ok(source) }
}

/// A file of any size that the build of the copy in `project` compiles. It is empty if it cannot be read.
pub fn compiled(project: &Path, file: &Path) -> SourceFile {
    let path = file.strip_prefix(project).unwrap_or(file).to_string_lossy();
    let bytes = std::fs::read(file).unwrap_or_default();
    SourceFile::decode(&path, &bytes, of(project, &path, &bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(files: &[(&str, &str)]) -> Option<&'static str> {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("core")).unwrap();
        files.iter().for_each(|(path, text)| std::fs::write(root.path().join(path), text).unwrap());
        of_the_build(root.path(), "core/src/A.java").map(Encoding::name)
    }

    #[test]
    fn the_compilers_own_setting_goes_first_and_then_the_nearest() {
        let property = |name| format!("<project.build.sourceEncoding>{name}</project.build.sourceEncoding>");
        let plugin = |name| format!("<artifactId>{name}</artifactId><encoding>${{text}}</encoding></plugin>");
        let (outer, inner) = (property("GBK") + "<text>MS932</text>", property("Cp1251"));
        assert_eq!(declared(&[("pom.xml", &outer), ("core/pom.xml", &inner)]), Some("windows-1251"));
        let compiler = plugin("maven-compiler-plugin");
        assert_eq!(declared(&[("pom.xml", &outer), ("core/pom.xml", &compiler)]), Some("Shift_JIS"));
        let other =
            format!("maven-compiler-plugin</artifactId></plugin>{}", plugin("maven-resources-plugin"));
        assert_eq!(declared(&[("pom.xml", &outer), ("core/pom.xml", &other)]), Some("GBK"));
    }

    #[test]
    fn gradle_scripts_name_it_in_either_language() {
        for script in ["compileJava.options.encoding = 'EUC_JP'", "options { encoding.set(\"EUC-JP\") }"] {
            assert_eq!(declared(&[("build.gradle", script)]), Some("EUC-JP"));
        }
    }
}
