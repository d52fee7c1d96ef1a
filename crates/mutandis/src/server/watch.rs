//! `mutandis watch`: the server's front for a terminal.

use std::convert::Infallible;

use mutandis_core::Result;
use mutandis_core::observer::Observer;
use mutandis_report::{human, print_aside, print_line, stdout};

use super::{Event, Server};
use crate::arguments::Target;
use crate::options::Format;
use crate::status::Status;

pub fn watch(target: Target) -> Result<Status> {
    let mut server: Server<Infallible> = Server::open(target)?;
    let settings = server.project.settings.clone();
    let (is_human, mut is_first, mut progress) =
        (settings.format == Format::Human, true, server.project.progress());
    while stdout::is_read() {
        match server.next()? {
            Event::Began(file) => {
                progress = server.project.progress();
                file.iter().for_each(|file| progress.say(&format!("{} has changed", file.escape_debug())));
            }
            Event::Progress(line) => progress.relay(&line),
            Event::Line(line, _) if !is_human => progress.aside(|| print_line(&line)),
            Event::Line(_, fixed) => {
                fixed.iter().for_each(|fixed| progress.aside(|| print_line(&human::fix(fixed))))
            }
            Event::Ended(ended) => {
                match ended {
                    Err(error) => progress.aside(|| print_aside(&error)),
                    Ok(mut report) if is_human => {
                        report.mutants.retain(|judged| !judged.judgement.carried);
                        report.conclude(report.run.threshold);
                        let text = match std::mem::take(&mut is_first) {
                            true => {
                                report.news.iter_mut().for_each(|news| news.fixed.clear());
                                human::render(&report, !settings.no_table)
                            }
                            false => human::render_news(&report),
                        };
                        progress.aside(|| print_line(&format!("{text}\n")));
                    }
                    Ok(_) => {}
                }
                progress.step("waiting for a file to be saved; Ctrl-C ends");
            }
        }
    }
    Ok(Status::Passed)
}
