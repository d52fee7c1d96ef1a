//! Deciding which values are secrets: by a variable's name, or by their place in a URL or a command.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

use super::SHORTEST;

/// In a command, a name that only ends in `key` is more often a sort key or a project's key.
const SURE_WORDS: &str =
    "token|secret|password|passwd|passphrase|credential|(api|access|private|signing)_?key";
const OTHER_WORDS: &str = "key|pass|_pwd|(^|_)(pw|auth|authorization|jwt|pat|cookie|webhook)";
const SWITCHES: [&str; 8] =
    ["enabled", "disabled", "required", "optional", "default", "always", "unset", "ignore"];

static SECRET_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)({SURE_WORDS}|{OTHER_WORDS})s?\d*(_|$)")));
static SECRET_OPTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)({SURE_WORDS}|(^|_)pwd|_pass)s?\d*(_|$)")));
/// The end of a name whose value says something about a secret, and is none.
static DESCRIPTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)_(file|path|dir|name|type|kind|mode|header|prefix|algorithm|backend|provider|method|store|sock|user|\
         ttl|timeout|expiry|lifetime|seconds|minutes|ms|length|size|limit|count)$",
    )
});
/// A number with its unit, or plain words that may be joined as in a path or a dotted name. A word may end in digits.
static DESCRIBING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\d+\w{0,3}|([-_./:~]*([A-Z]?[a-z]+|[A-Z]{2,}|X-)+\d{0,3}(?-u:\b|_))+)$"));
/// A password may hold `@` or `/`, and the end of the text may have been cut off.
static URL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(\w+)://([^\s/:@'"«]*):(?:([^\s/'"«]+)@|(\d*[^\s@'"«\d/][^\s@'"«]*)@|([^\s/@'"«\d][^\s/@'"«]*?)(?:…|\.\.\.))"#,
    )
});
/// Some services take a token in place of a URL's user.
static LONG_USER: LazyLock<Regex> = LazyLock::new(|| pattern(r"://([\w-]{20,})[:@]"));
static QUERY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)://[^\s'"]*?[?&;](?:password|passwd|pwd)=([^\s&;'"\]«]+)"#));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:([\w.-]+)=|(--[\w-]+) +|(Bearer) +)(?:"([^"]*)"|'([^']*)'|([^\s&;'"]+))"#)
});
/// What a shell or a format string replaces, or what has been hidden already.
static STAND_IN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\$\w+|\$[{(].*|\{\w*\}|%s|\*+)$"));

pub fn is_secret_variable(name: &str, value: &str) -> bool {
    SECRET_VARIABLE.is_match(name) && could_be_secret(name, value)
}

fn could_be_secret(name: &str, value: &str) -> bool {
    let is_a_path = value.starts_with('/') && Path::new(value).exists();
    let is_plain = value.len() < SHORTEST || SWITCHES.contains(&value.to_lowercase().as_str()) || is_a_path;
    // A name may end in what a secret is for, as in `API_KEY_BACKEND`, so the value must look like a description too.
    let is_a_description = DESCRIPTION.is_match(name) && DESCRIBING.is_match(value);
    !is_plain && !is_a_description
}

/// Where the passwords of the URLs in `text` are, in order.
pub fn url_passwords(text: &str) -> Vec<Range<usize>> {
    if !text.contains("://") {
        return Vec::new();
    }
    let before_hosts = URL.captures_iter(text).filter_map(|url| url.iter().skip(3).flatten().next());
    let all = before_hosts.chain(QUERY.captures_iter(text).filter_map(|query| query.get(1)));
    let mut places: Vec<_> =
        all.filter(|found| !STAND_IN.is_match(found.as_str())).map(|found| found.range()).collect();
    places.sort_by_key(|place| place.start);
    places.dedup_by(|later, earlier| later.start < earlier.end);
    places
}

/// A password that only repeats its URL's scheme or user, as in `postgres://postgres:postgres@db`. To hide that
/// word everywhere would give the password away.
pub fn is_given_away(text: &str, password: &str) -> bool {
    URL.captures_iter(text).any(|url| url[1].starts_with(password) || url[2] == *password)
}

/// The secrets inside a longer text, such as a command or a URL, each with a word for what it is.
pub fn inside(text: &str) -> Vec<(String, &str)> {
    let mut found: Vec<_> =
        url_passwords(text).into_iter().map(|place| ("password".into(), &text[place])).collect();
    found
        .extend(LONG_USER.captures_iter(text).filter_map(|url| Some(("token".into(), url.get(1)?.as_str()))));
    let mut from = 0;
    while let Some(assignment) = ASSIGNMENT.captures_at(text, from) {
        let mut parts = assignment.iter().skip(1).flatten();
        let Some((name, value)) = parts.next().zip(parts.next()) else { break };
        // A value may hold more assignments, as a URL's query does.
        from = value.start();
        let (name, value) = (name.as_str().trim_start_matches('-').replace(['-', '.'], "_"), value.as_str());
        let is_named = name == "Bearer" || SECRET_OPTION.is_match(&name);
        if is_named && could_be_secret(&name, value) && !STAND_IN.is_match(value) && !value.starts_with("--")
        {
            found.push((name, value));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_describes_a_secret_spares_only_a_value_that_does_too() {
        let secrets =
            [("API_KEY_BACKEND", "k8Qz1Lm4Xw"), ("AUTH_HEADER", "Basic dXNlcjpw"), ("DB_PW", "correcthorse")];
        let others = [
            ("TOKEN_TTL", "3600000"),
            ("AUTH_HEADER", "X-Api-Key"),
            ("AUTH_BACKEND", "django.contrib.auth.ModelBackend"),
            ("KEY_FILE", "keys/server.pem"),
            ("JWT_ALGORITHM", "EdDSA256"),
        ];
        secrets.iter().for_each(|(name, value)| assert!(is_secret_variable(name, value), "{name}"));
        others.iter().for_each(|(name, value)| assert!(!is_secret_variable(name, value), "{name}"));
    }

    #[test]
    fn a_password_is_found_in_a_connection_string_and_a_port_is_none() {
        let found = |text| Vec::from_iter(inside(text).into_iter().map(|(_, secret)| secret));
        assert_eq!(found("postgres://u:7Zq81k/Lm6@h/db"), ["7Zq81k/Lm6"]);
        assert_eq!(found("Server=x;Uid=u;Pwd=h7Tq0pLk"), ["h7Tq0pLk"]);
        assert_eq!(found("http://host:8080/@scope/name"), [""; 0]);
    }
}
