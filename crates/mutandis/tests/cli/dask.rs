//! `run --dask`, on a real cluster of two workers on loopback.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use crate::kit::{Project, eventually};

struct Started(Child);

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn dask(project: &Project, name: &str, arguments: &[&str]) -> Started {
    let folder = project.beside(name);
    fs::create_dir(&folder).unwrap();
    let mut command = Command::new("dask");
    command.args(arguments).args([
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]);
    command
        .current_dir(&folder)
        .env("MUTANDIS_CACHE", folder.join("cache"))
        .env("DASK_TEMPORARY_DIRECTORY", &folder);
    Started(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

#[test]
fn a_killed_worker_loses_no_verdict_and_the_result_is_that_of_a_local_run() {
    let project = Project::copy_of("examples/python");
    project.run(&["run", "--no-cache"]).exits(0);
    let local = project.verdicts();

    let file = project.beside("scheduler.json");
    let contact = ["--scheduler-file", file.to_str().unwrap()];
    let _scheduler = dask(&project, "scheduler", &[&["scheduler", "--port", "0"], &contact[..]].concat());
    let worker =
        |name| dask(&project, name, &[&["worker", "--no-nanny", "--nthreads", "1"], &contact[..]].concat());
    let (doomed, _survivor) = (worker("first"), worker("second"));
    let described = || serde_json::from_slice::<serde_json::Value>(&fs::read(&file).ok()?).ok();
    eventually("the scheduler starts", 60, || described().is_some());
    let address = described().unwrap()["address"].as_str().unwrap().to_owned();
    let count =
        format!("from distributed import Client; Client('{address}').wait_for_workers(2, timeout=60)");
    assert!(Command::new("python3").args(["-c", &count]).status().unwrap().success());

    let arguments = ["run", "--dask", &address, "--format", "jsonl"];
    let mut run = project.command(&arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let servers = |name: &str| {
        project.processes().iter().filter(|line| line.contains("\0serve\0") && line.contains(name)).count()
    };
    eventually("both workers are at a batch", 60, || servers("/first/") == 1 && servers("/second/") == 1);
    drop(doomed);
    let lines = BufReader::new(run.stdout.take().unwrap()).lines().count();
    assert!(run.wait().unwrap().success());
    assert_eq!(
        (project.verdicts(), lines),
        (local.clone(), project.report()["mutants"].as_array().unwrap().len() + 1)
    );
    eventually("the workers drop the project", 20, || servers("") == 0);

    project.run(&arguments).exits(0);
    assert_eq!(project.reused(), local);
    project.write("tests/test_new.py", "def test_new(): assert False");
    project.run(&arguments).exits(3).says("on the Dask cluster, the tests fail before any mutation");
}

#[test]
fn an_unreachable_cluster_is_named() {
    // It listens, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", silent.local_addr().unwrap());
    Project::sums()
        .run(&["run", "--dask", &address])
        .exits(2)
        .says(&format!("cannot reach a Dask scheduler at {address}"));
}
