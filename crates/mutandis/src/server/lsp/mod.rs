//! `mutandis lsp`: the server's front for an editor.

mod documents;
mod offers;

use std::collections::HashMap;
use std::path::PathBuf;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use mutandis_core::process::check_interrupt;
use mutandis_core::report::Report;
use mutandis_core::{Error, IoContext, Result};
use mutandis_report::json;
use mutandis_report::progress::without_time;
use serde_json::{Value, json};

use self::documents::{Documents, Span, path_of};
use super::task::{Output, Task};
use super::{Event, Server};
use crate::arguments::Target;
use crate::exports;
use crate::options::Options;
use crate::status::Status;

const WHOLE_TEXT: u8 = 1;
const ERROR: u8 = 1;
const INFO: u8 = 3;

enum Mail {
    /// It is absent once the editor has gone.
    Editor(Option<Message>),
    /// From the errand with this number.
    Errand(usize, Output),
}

/// A command that the editor has asked for, with what it has printed so far.
struct Errand {
    task: Task,
    printed: Vec<String>,
    purpose: Purpose,
}

enum Purpose {
    /// To have the evidence for the mutant with this id ready.
    Evidence(String),
    Answer(RequestId),
}

struct Front {
    server: Server<Mail>,
    connection: Connection,
    documents: Documents,
    /// By id, what `explain` has printed since the files last changed.
    evidence: HashMap<String, String>,
    errands: HashMap<usize, Errand>,
    errands_begun: usize,
    last_error: String,
}

pub fn serve(options: Options) -> Result<Status> {
    let broken =
        |cause| Error::input(format!("the editor does not follow the Language Server Protocol: {cause}"));
    let (connection, _threads) = Connection::stdio();
    let (id, greeting) = connection.initialize_start_while(|| check_interrupt().is_ok()).map_err(broken)?;
    let roots = [&greeting["workspaceFolders"][0]["uri"], &greeting["rootUri"]];
    if let Some(root) = roots.into_iter().find_map(|root| path_of(root.as_str()?)) {
        std::env::set_current_dir(&root).cannot("open", &root)?;
    }
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT},
        "hoverProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "executeCommandProvider": {"commands": [offers::ADD_TEST, offers::IGNORE]},
    });
    let about = json!({"name": "mutandis", "version": env!("CARGO_PKG_VERSION")});
    let answer = json!({"capabilities": capabilities, "serverInfo": about});
    connection.initialize_finish_while(id, answer, || check_interrupt().is_ok()).map_err(broken)?;

    let server = Server::open(Target { paths: Vec::new(), options })?;
    let (messages, mail) = (connection.receiver.clone(), server.mailbox());
    std::thread::spawn(move || {
        messages.iter().map(Some).chain([None]).for_each(|message| mail(Mail::Editor(message)))
    });
    let (documents, evidence, errands, last_error) = Default::default();
    let mut front = Front { server, connection, documents, evidence, errands, errands_begun: 0, last_error };
    json::load(&front.server.project.settings.output).into_iter().for_each(|last| front.show(last));
    front.serve()
}

impl Front {
    fn serve(&mut self) -> Result<Status> {
        loop {
            match self.server.next()? {
                Event::Began(_) => {
                    self.evidence.clear();
                    self.errands.retain(|_, errand| matches!(errand.purpose, Purpose::Answer(_)));
                }
                Event::Progress(line) => self.say("window/logMessage", INFO, without_time(&line)),
                Event::Line(_, None) => {}
                Event::Line(_, Some(fixed)) => {
                    let file = self.server.project.root.join(&fixed.mutant.file);
                    self.documents.remove_miss(&file, &fixed.mutant.id);
                    self.publish([file]);
                }
                Event::Ended(Ok(report)) => {
                    self.last_error.clear();
                    self.show(*report);
                }
                // While a user works, the tests often fail in one way for many saves.
                Event::Ended(Err(error)) => {
                    let gist = error.lines().next().unwrap_or_default().to_owned();
                    self.say("window/logMessage", ERROR, &error);
                    if std::mem::replace(&mut self.last_error, gist) != self.last_error {
                        self.say("window/showMessage", ERROR, &format!("Mutandis: {}", self.last_error));
                    }
                }
                Event::Own(Mail::Editor(Some(Message::Request(request)))) => self.answer(request)?,
                Event::Own(Mail::Editor(Some(Message::Notification(news)))) if news.method != "exit" => {
                    self.note(&news)
                }
                Event::Own(Mail::Editor(Some(Message::Response(_)))) => {}
                Event::Own(Mail::Editor(_)) => return Ok(Status::Passed),
                Event::Own(Mail::Errand(number, output)) => self.hear(number, output),
            }
        }
    }

    fn send(&self, message: impl Into<Message>) {
        let _ = self.connection.sender.send(message.into());
    }

    fn say(&self, method: &str, kind: u8, text: &str) {
        self.send(Notification::new(method.into(), json!({"type": kind, "message": text})));
    }

    fn refuse(&self, id: RequestId, code: ErrorCode, text: &str) {
        self.send(Response::new_err(id, code as i32, text.into()));
    }

    fn publish(&self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            self.send(Notification::new(
                "textDocument/publishDiagnostics".into(),
                self.documents.diagnostics(&file),
            ));
        }
    }

    fn show(&mut self, mut report: Report) {
        let project = &self.server.project;
        if exports::find_sources(project, &mut report).is_ok() {
            let files = self.documents.set_misses(&exports::subject(project, &report), &project.root);
            self.publish(files);
        }
    }

    fn note(&mut self, Notification { method, params }: &Notification) {
        let text = match method.as_str() {
            "textDocument/didOpen" => params["textDocument"]["text"].as_str(),
            "textDocument/didChange" => {
                params["contentChanges"].as_array().and_then(|all| all.last()?["text"].as_str())
            }
            "textDocument/didClose" => None,
            "$/cancelRequest" => {
                let Ok(id) = serde_json::from_value::<RequestId>(params["id"].clone()) else { return };
                let is_it =
                    |errand: &Errand| matches!(&errand.purpose, Purpose::Answer(other) if *other == id);
                if self.errands.extract_if(|_, errand| is_it(errand)).count() > 0 {
                    self.refuse(id, ErrorCode::RequestCanceled, "the request was cancelled");
                }
                return;
            }
            _ => return,
        };
        let file = self.documents.set_text(params["textDocument"]["uri"].as_str().unwrap_or_default(), text);
        self.publish(file);
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Result<()> {
        let address = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let span = params
            .get("range")
            .cloned()
            .unwrap_or(json!({"start": params["position"], "end": params["position"]}));
        let misses = serde_json::from_value(span)
            .map(|span: Span| self.documents.misses_at(address, span))
            .unwrap_or_default();
        match method.as_str() {
            "shutdown" => self.send(Response::new_ok(id, ())),
            "textDocument/codeAction" => {
                self.send(Response::new_ok(id, Vec::from_iter(misses.into_iter().flat_map(offers::actions))))
            }
            "textDocument/hover" => {
                let ids: Vec<String> = misses.iter().map(|(_, miss)| miss.mutant.id.to_string()).collect();
                let texts =
                    misses.iter().zip(&ids).map(|((_, miss), id)| offers::hover(miss, self.evidence.get(id)));
                let contents = json!({"kind": "markdown", "value": Vec::from_iter(texts).join("\n")});
                self.send(Response::new_ok(
                    id,
                    misses.first().map(|(span, _)| json!({"contents": contents, "range": span})),
                ));
                let is_idle = self.errands.is_empty();
                if let Some(id) = ids.into_iter().find(|id| is_idle && !self.evidence.contains_key(id)) {
                    self.start("explain", &["--".into(), id.clone()], Purpose::Evidence(id))?;
                }
            }
            "workspace/executeCommand" => {
                let text = |at: usize| params["arguments"][at].as_str().map(str::to_owned);
                let (command, flag, mutant) = match (params["command"].as_str(), text(0), text(1)) {
                    (Some(offers::ADD_TEST), Some(mutant), _) => ("explain", "--apply".into(), mutant),
                    (Some(offers::IGNORE), Some(mutant), Some(reason)) => {
                        ("ignore", format!("--reason={reason}"), mutant)
                    }
                    _ => {
                        self.refuse(
                            id,
                            ErrorCode::InvalidParams,
                            "the command is unknown, or lacks an argument",
                        );
                        return Ok(());
                    }
                };
                self.errands.retain(|_, errand| matches!(errand.purpose, Purpose::Answer(_)));
                self.start(command, &[flag, "--".into(), mutant], Purpose::Answer(id))?;
            }
            _ => self.refuse(id, ErrorCode::MethodNotFound, &format!("Mutandis does not serve {method}")),
        }
        Ok(())
    }

    fn start(&mut self, command: &str, more: &[String], purpose: Purpose) -> Result<()> {
        self.errands_begun += 1;
        let (number, mail) = (self.errands_begun, self.server.mailbox());
        let task = self
            .server
            .launcher
            .start([command, "human"], more, move |output| mail(Mail::Errand(number, output)))?;
        self.errands.insert(number, Errand { task, printed: Vec::new(), purpose });
        Ok(())
    }

    fn hear(&mut self, number: usize, output: Output) {
        let error = match output {
            Output::Result(line) => {
                return self
                    .errands
                    .get_mut(&number)
                    .into_iter()
                    .for_each(|errand| errand.printed.push(console::strip_ansi_codes(&line).into()));
            }
            Output::Progress(line) => return self.say("window/logMessage", INFO, without_time(&line)),
            Output::Closed(error) => error,
        };
        let Some(Errand { task, printed, purpose }) = self.errands.remove(&number) else { return };
        match (purpose, task.outcome(error)) {
            (Purpose::Evidence(id), outcome) => {
                drop(self.evidence.insert(id, outcome.err().unwrap_or(printed.join("\n"))))
            }
            (Purpose::Answer(id), Err(error)) => self.refuse(id, ErrorCode::RequestFailed, &error),
            (Purpose::Answer(id), Ok(())) => {
                let starts = ["Added to ", "Ignored ", "= needed: "];
                let gist = printed
                    .iter()
                    .map(|line| line.trim())
                    .find(|line| starts.iter().any(|start| line.starts_with(start)));
                let gist = match gist.map(|line| (line.strip_prefix("= needed: "), line)) {
                    Some((Some(needed), _)) => format!("No test was found. {needed}"),
                    Some((None, line)) => line.trim_end_matches(':').to_owned(),
                    None => printed.first().cloned().unwrap_or_default(),
                };
                self.say("window/showMessage", INFO, &format!("Mutandis: {gist}"));
                self.send(Response::new_ok(id, Value::from(printed.join("\n"))));
            }
        }
    }
}
