//! Probes for a site in C or C++, and the code that lets a test program replay calls.

use mutandis_core::SourceFile;
use mutandis_core::evidence::draft::start_of;
use mutandis_core::evidence::probe::{Probe, Wrap};

use super::facts::{Function, Scalar, Sort, Spot};

const PROBE: &str = include_str!("../../agent/probe.c");
const REPLAY: &str = include_str!("../../agent/replay.c");
/// Stands for the home of whichever copy gets the file, as a string literal.
pub const HOME: &str = "__MUT_HOME";
/// Only a file with a replayer has it.
pub const SERVES: &str = "__MUT_SERVES";

pub fn probes(source: &SourceFile, spot: Option<&Spot>, functions: &[Function]) -> Vec<Probe> {
    let whole =
        |end: String| Wrap::new(start_of(&source.text)..source.text.len(), format!("{PROBE}#line 1\n"), end);
    let entries = functions
        .iter()
        .enumerate()
        .filter_map(|(number, own)| Some(Wrap::new(own.opening.clone()?, "", entry(number, own))));
    let cases: String = functions.iter().enumerate().map(|(number, own)| case(number, own)).collect();
    let replay = format!(
        "\n#ifndef {SERVES}\n#define {SERVES}\n{REPLAY}static void __mut_call(long which) {{ switch (which) {{\n{cases}default: __mut_did(\"invalid\"); }} }}\n#endif\n"
    );
    let serving: Vec<Wrap> =
        [whole(replay)].into_iter().chain(entries).filter(|_| !functions.is_empty()).collect();

    let watches = spot
        .iter()
        .flat_map(|spot| [valued(spot), Some(plain(spot, &spot.inputs)), Some(plain(spot, &[]))])
        .flatten();
    let watches: Vec<Wrap> = watches.collect();
    let with = |around: &[Wrap]| {
        watches.iter().map(|own| Probe::watching(around.iter().chain([own]).cloned())).collect::<Vec<_>>()
    };
    let mut probes = if serving.is_empty() { Vec::new() } else { with(&serving) };
    probes.extend(with(&[whole(String::new())]));
    probes.extend((!serving.is_empty()).then_some(Probe { wraps: serving, watches: false }));
    probes
}

fn before(inputs: &[(String, Scalar)]) -> String {
    let show = |(at, (name, scalar)): (usize, &(String, Scalar))| {
        let value = match scalar.sort {
            Sort::Text => format!("__mut_show_text({name})"),
            Sort::String => format!("__mut_show_text({name}.c_str())"),
            Sort::Pointer => format!("__mut_put({name} ? \"a pointer\" : \"NULL\")"),
            _ => put(name, scalar),
        };
        format!("__mut_put(\"{}{name} = \"), {value}, ", if at == 0 { "" } else { "; " })
    };
    format!(
        "(__mut.visits > __mut_most + 1 ? (void)0 : (__mut_put(\"before\\t\"), {}__mut_before()))",
        inputs.iter().take(8).enumerate().map(show).collect::<String>()
    )
}

fn put(code: &str, scalar: &Scalar) -> String {
    match scalar.sort {
        Sort::Boolean => format!("__mut_put({code} ? \"true\" : \"false\")"),
        Sort::Real => format!("__mut_put_real({code})"),
        _ => format!(
            "__mut_put_number((long){code}, {})",
            u8::from(!matches!(scalar.sort, Sort::Integer { is_signed: false, .. }))
        ),
    }
}

fn plain(spot: &Spot, inputs: &[(String, Scalar)]) -> Wrap {
    Wrap::new(spot.range.clone(), format!("({}, ", before(inputs)), ")")
}

fn valued(spot: &Spot) -> Option<Wrap> {
    let Scalar { kind, sort } = spot.value.as_ref()?;
    let after = match sort {
        Sort::Nothing | Sort::String => return None,
        Sort::Boolean => "__mut_after('b', (".to_owned(),
        Sort::Real => format!("__mut_after_real(({kind})("),
        Sort::Text | Sort::Pointer => "__mut_after('p', (long)(".to_owned(),
        Sort::Integer { is_signed: false, .. } => format!("__mut_after('u', (long)({kind})("),
        _ => format!("__mut_after('s', (long)({kind})("),
    };
    let end = if *sort == Sort::Boolean { ") ? 1 : 0))" } else { ")))" };
    Some(Wrap::new(spot.range.clone(), format!("({}, ({kind}){after}", before(&spot.inputs)), end))
}

/// The code that adds a value of a call to the line.
fn value(code: &str, scalar: &Scalar) -> String {
    let form = match scalar.sort {
        Sort::Text => return format!("__mut_text_value({code})"),
        Sort::String => return format!("__mut_text_value({code}.c_str())"),
        Sort::Pointer => return format!("__mut_value({code} ? \"object\" : \"null\", \"pointer\")"),
        Sort::Boolean => "boolean",
        Sort::Real => "float",
        _ => "integer",
    };
    format!("__mut_value(\"{form}\", {:?}), {}", scalar.kind, put(code, scalar))
}

/// A declaration, since C89 allows no statement before the body's own.
fn entry(number: usize, function: &Function) -> String {
    let values: String =
        function.parameters.iter().map(|(name, scalar)| value(name, scalar) + ", ").collect();
    format!(
        " int __mut_entered = __mut.calls > __mut_most ? 0 : (__mut_put(\"test\\tany\\ncall\\t0\\t{number}\"), {values}__mut_called(), 0);"
    )
}

fn case(number: usize, function: &Function) -> String {
    let take = |(at, (_, Scalar { kind, sort })): (usize, &(String, Scalar))| match sort {
        Sort::Text | Sort::String => format!("const char *a{at} = __mut_take_text(); "),
        Sort::Real => format!("{kind} a{at} = ({kind})__mut_take_real(); "),
        _ => format!("{kind} a{at} = ({kind})__mut_take_number(); "),
    };
    let taken: String = function.parameters.iter().enumerate().map(take).collect();
    let arguments: Vec<String> = (0..function.parameters.len()).map(|at| format!("a{at}")).collect();
    let call = format!("{}({})", function.name, arguments.join(", "));
    let made = match &function.result {
        Scalar { sort: Sort::Nothing, .. } => format!("{call}; __mut_did(\"ended\")"),
        result => format!(
            "__typeof__({call}) result = {call}; __mut_did(\"returned\"); {}",
            value("result", result)
        ),
    };
    format!("case {number}: {{ {taken}{made}; break; }}\n")
}
