//! `mutandis mcp`: the server's front for a coding agent.

mod pages;
mod tools;

use std::path::PathBuf;
use std::time::Duration;

use mutandis_core::process::check_interrupt;
use mutandis_core::report::Report;
use mutandis_core::{Error, IoContext, Result};
use mutandis_report::progress::without_time;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::sync::{Mutex, mpsc};

use self::tools::{Call, Run};
use super::task::{Launcher, Output};
use crate::arguments::Target;
use crate::options::Options;
use crate::project::Project;
use crate::status::Status;

const INSTRUCTIONS: &str = "Mutandis shows whether this project's tests check anything. Call `run`, and for each miss call \
    `explain`. Then add a test and call `verify`, or call `ignore` if no test should notice the change.";

/// A failure is a text for the agent to read.
type Answer<T> = std::result::Result<T, String>;

struct Front {
    root: PathBuf,
    launcher: Launcher,
    last_run: Mutex<Option<Report>>,
}

pub fn serve(options: Options) -> Result<Status> {
    let (launcher, project) = (Launcher::new()?, Project::open(Target { paths: Vec::new(), options })?);
    let front = Front { root: project.root.clone(), launcher, last_run: Mutex::default() };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .cannot("start", "the server".as_ref())?;
    let serving = async {
        let broken =
            |cause| Error::input(format!("the client does not follow the Model Context Protocol: {cause}"));
        let _ = front.serve(rmcp::transport::stdio()).await.map_err(broken)?.waiting().await;
        Ok(Status::Passed)
    };
    let interruption = async {
        while check_interrupt().is_ok() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let status = runtime.block_on(async {
        tokio::select! {
            status = serving => status,
            () = interruption => Ok(Status::Interrupted),
        }
    });
    // This stops every task, and does not wait for the thread that reads standard input.
    runtime.shutdown_background();
    status
}

impl ServerHandler for Front {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("mutandis", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        if tools::all().iter().all(|tool| tool.name != request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        }
        let call = json!({"name": request.name, "arguments": request.arguments.unwrap_or_default()});
        let answer = match serde_json::from_value(call) {
            Ok(call) => self.answer(call, &context).await,
            Err(cause) => Err(format!("error: {cause}")),
        };
        Ok(answer.unwrap_or_else(|error| CallToolResult::error(vec![ContentBlock::text(error)])).into())
    }
}

impl Front {
    async fn answer(&self, call: Call, context: &RequestContext<RoleServer>) -> Answer<CallToolResult> {
        if let Call::Run(Run { page: Some(page @ (0 | 2..)), .. }) = call {
            let last = self.last_run.lock().await;
            let last = last
                .as_ref()
                .ok_or("error: there is no run to page through; call `run` without `page` first")?;
            return pages::of_a_run(last, page).map(CallToolResult::structured);
        }
        let printed = self.carry_out(&call, context).await?;
        let unreadable = |cause: serde_json::Error| format!("error: cannot read the result: {cause}");
        match call {
            Call::Run(_) => {
                let report = serde_json::from_str(&printed.concat()).map_err(unreadable)?;
                pages::of_a_run(self.last_run.lock().await.insert(report), 1).map(CallToolResult::structured)
            }
            Call::Verify(_) => {
                let all: serde_json::Result<Vec<_>> =
                    printed.iter().map(|line| serde_json::from_str(line)).collect();
                Ok(CallToolResult::structured(pages::of_verify(&all.map_err(unreadable)?)))
            }
            Call::Explain(_) | Call::Ignore(_) => Ok(CallToolResult::success(vec![ContentBlock::text(
                console::strip_ansi_codes(&printed.join("\n")),
            )])),
        }
    }

    /// Gives the lines that the call's command prints.
    async fn carry_out(&self, call: &Call, context: &RequestContext<RoleServer>) -> Answer<Vec<String>> {
        let (command, arguments) = call.command(&self.root)?;
        let (sender, mut outputs) = mpsc::unbounded_channel();
        let task = self.launcher.start(command, &arguments, move |output| drop(sender.send(output)));
        let (task, mut printed, mut steps) =
            (task.map_err(|error| format!("error: {error}"))?, Vec::new(), 0.0);
        loop {
            match context.ct.run_until_cancelled(outputs.recv()).await.flatten() {
                None => return Err("error: the call was cancelled".into()),
                Some(Output::Result(line)) => printed.push(line),
                Some(Output::Closed(error)) => return task.outcome(error).map(|()| printed),
                Some(Output::Progress(line)) => {
                    steps += 1.0;
                    if let Some(token) = context.meta.get_progress_token() {
                        let progress =
                            ProgressNotificationParam::new(token, steps).with_message(without_time(&line));
                        let _ = context.peer.notify_progress(progress).await;
                    }
                }
            }
        }
    }
}
