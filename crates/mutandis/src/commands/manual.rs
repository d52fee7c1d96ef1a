//! `mutandis completions` and `mutandis man`.

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use mutandis_report::print_line;
use mutandis_report::stdout::{self, Stdout};

use crate::arguments::Arguments;
use crate::status::Status;

pub fn completions(shell: Shell) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "mutandis", &mut script);
    print_line(String::from_utf8_lossy(&script).trim_end());
    Status::Passed
}

/// One page: the commands, and the settings that nearly all of them take.
pub fn man() -> Status {
    let mut command = Arguments::command();
    command.build();
    let summary =
        |own: &clap::Command| format!("  {}\n      {}", own.get_name(), own.get_about().unwrap_or_default());
    let commands: Vec<String> =
        command.get_subcommands().filter(|own| !own.is_hide_set()).map(summary).collect();
    let page = Man::new(command.clone().long_about(format!(
        "{}. The commands are:\n\n{}",
        command.get_about().unwrap_or_default(),
        commands.join("\n")
    )));
    let to = &mut Stdout;
    let written = page
        .render_title(to)
        .and_then(|()| page.render_name_section(to))
        .and_then(|()| page.render_synopsis_section(to))
        .and_then(|()| page.render_description_section(to))
        .and_then(|()| {
            command
                .find_subcommand("run")
                .map_or(Ok(()), |run| Man::new(run.clone()).render_options_section(to))
        })
        .and_then(|()| page.render_version_section(to));
    stdout::note_failure(written);
    Status::Passed
}
