//! A project in a temporary folder, and ways to run Mutandis on it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const PRICE: &str = "src/main/kotlin/Price.kt";
pub const PRICE_TEXT: &str =
    "class Price {\n    fun total(a: Int, b: Int) = a + b\n    fun half(a: Int, b: Int) = a / b\n}\n";
/// A stand-in for a suite that checks `total` and not `half`.
pub const CHECKS_TOTAL: &str = "grep -q 'a + b' src/main/kotlin/Price.kt";

pub struct Project {
    folder: TempDir,
    pub root: PathBuf,
    pub environment: Vec<(&'static str, String)>,
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Two runs of Maven must not download to one repository at once.
pub fn maven_turn() -> MutexGuard<'static, ()> {
    static MAVEN: Mutex<()> = Mutex::new(());
    MAVEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Project {
    /// Both the project and the cache have a space in their paths.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let root = folder.path().canonicalize().unwrap().join("my project");
        fs::create_dir(&root).unwrap();
        let project = Self { folder, root, environment: Vec::new() };
        // Compiling the agents once for all tests saves much time.
        let agents = Path::new(env!("CARGO_TARGET_TMPDIR")).join("agents");
        fs::create_dir_all(&agents).and_then(|()| fs::create_dir(project.beside("my cache"))).unwrap();
        std::os::unix::fs::symlink(agents, project.beside("my cache/agents")).unwrap();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn price() -> Self {
        Self::with(&[(PRICE, PRICE_TEXT)])
    }

    /// Three Python functions with one arithmetic mutant each. The tests check `add` and `sub`, and only call `mul`.
    pub fn sums() -> Self {
        Self::with(&[
            ("mutandis.toml", "operators = ['arithmetic']\nthreshold = 0\n"),
            (
                "sums.py",
                "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n",
            ),
            (
                "tests/test_sums.py",
                "from sums import add, mul, sub\n\n\ndef test_add():\n    assert add(2, 3) == 5\n\n\n\
                 def test_sub():\n    assert sub(5, 3) == 2\n\n\ndef test_mul():\n    mul(2, 3)\n",
            ),
        ])
    }

    /// A copy of a folder of this repository.
    pub fn copy_of(source: &str) -> Self {
        let project = Self::with(&[]);
        for (path, bytes) in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(source)) {
            project.write(&path, bytes);
        }
        project
    }

    /// The `testng` module of the Maven fixture, alone.
    pub fn one_maven_module() -> Self {
        let project = Self::copy_of("testdata/kotlin/maven-modules");
        project.write(
            "pom.xml",
            project
                .read("pom.xml")
                .replace("<module>core</module>", "")
                .replace("<module>checks</module>", ""),
        );
        project
    }

    /// Gives the project a `.venv` with nothing in it, and no active environment. Returns its packages' folder.
    pub fn add_environment(&mut self) -> PathBuf {
        let environment = self.root.join(".venv");
        assert!(
            Command::new("python3")
                .args(["-m", "venv", "--without-pip"])
                .arg(&environment)
                .status()
                .unwrap()
                .success()
        );
        self.environment.extend([("VIRTUAL_ENV", "/nowhere".into()), ("CONDA_PREFIX", "/nowhere".into())]);
        fs::read_dir(environment.join("lib")).unwrap().next().unwrap().unwrap().path().join("site-packages")
    }

    /// Gives it a `.venv` that has pytest, and that imports `folder` from the project itself.
    pub fn install_as_editable(&mut self, folder: &str) {
        let tools = Command::new("python3")
            .args(["-c", "import site; print(site.getsitepackages()[0])"])
            .output()
            .unwrap();
        let paths =
            format!("{}{}", String::from_utf8(tools.stdout).unwrap(), self.root.join(folder).display());
        fs::write(self.add_environment().join("editable.pth"), paths).unwrap();
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "no `{old}` in {path}");
        self.write(path, self.read(path).replace(old, new));
    }

    /// A path outside the project.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(name)
    }

    /// Every file but Mutandis's output.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_in(&self.root)
    }

    pub fn copies_left(&self) -> usize {
        fs::read_dir(self.beside("my cache/runs"))
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().is_dir())
            .count()
    }

    /// The command lines of the processes that run in or for this project.
    pub fn processes(&self) -> Vec<String> {
        let mark = self.folder.path().file_name().unwrap().to_str().unwrap();
        let text = |path: PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let processes = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
        processes
            .filter(|process| text(process.join("environ")).contains(mark))
            .map(|process| text(process.join("cmdline")))
            .collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.start(env!("CARGO_BIN_EXE_mutandis"), arguments)
    }

    /// With our executables on PATH.
    pub fn shell(&self, line: &str) -> Ran {
        let folder = Path::new(env!("CARGO_BIN_EXE_mutandis")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        self.start("sh", &["-c", line]).env("PATH", path).output().unwrap().into()
    }

    fn start(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(&self.root)
            .env("MUTANDIS_CACHE", self.beside("my cache"))
            .envs(self.environment.clone());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    pub fn listed(&self, arguments: &[&str]) -> Vec<Value> {
        let listing = self.run(&[&["list", "--format", "json"], arguments].concat()).exits(0).json();
        listing["mutants"].as_array().unwrap().clone()
    }

    /// What `config` prints.
    pub fn settings(&self, arguments: &[&str]) -> Value {
        self.run(&[&["config", "--format", "json"], arguments].concat()).exits(0).json()
    }

    /// The distinct values of one field among the listed mutants that are not ignored, sorted.
    pub fn distinct(&self, field: &str, arguments: &[&str]) -> Vec<String> {
        let tried = self.listed(arguments).into_iter().filter(|own| own["ignored_by"].is_null());
        let values = tried.map(|own| own[field].as_str().map_or(own[field].to_string(), String::from));
        Vec::from_iter(values.collect::<BTreeSet<_>>())
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.read("mutandis-out/report.json")).unwrap()
    }

    /// Those of the report, each with the line of code on which it starts.
    pub fn mutants_with_their_lines(&self) -> Vec<(Value, String)> {
        let with_its_line = |mutant: &Value| {
            let number = mutant["line"].as_u64().unwrap() as usize;
            (mutant.clone(), self.read(text(mutant, "file")).lines().nth(number - 1).unwrap().to_owned())
        };
        self.report()["mutants"].as_array().unwrap().iter().map(with_its_line).collect()
    }

    /// The id of the first mutant whose function and description, with a space between, start with `change`.
    pub fn id_of(&self, change: &str, options: &[&str]) -> String {
        self.ids_of(&[change], options).remove(0)
    }

    pub fn ids_of(&self, changes: &[&str], options: &[&str]) -> Vec<String> {
        let listed = self.listed(&[&["--operators", "all"], options].concat());
        let is_it = |mutant: &Value, change: &str| {
            format!("{} {}", text(mutant, "function"), text(mutant, "description")).starts_with(change)
        };
        let id = |change: &&str| {
            text(listed.iter().find(|mutant| is_it(mutant, change)).expect(change), "id").to_owned()
        };
        changes.iter().map(id).collect()
    }

    /// The explanation of each mutant, with its test added to the project.
    pub fn apply(&self, ids: &[String]) -> Vec<Value> {
        let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
        let ran = self.run(&[&["explain", "--apply", "--format", "jsonl"], &ids[..]].concat()).exits(0);
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// `function verdict` for each mutant of the last run that was not ignored.
    pub fn verdicts(&self) -> Vec<String> {
        let report = self.report();
        let tried =
            report["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["verdict"] != "ignored");
        tried
            .map(|mutant| {
                format!("{} {}", text(mutant, "function"), text(mutant, "verdict")).trim().to_owned()
            })
            .collect()
    }

    /// Those of `verdicts` that were reused.
    pub fn reused(&self) -> Vec<String> {
        let report = self.report();
        let tried =
            report["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["verdict"] != "ignored");
        let all = tried.zip(self.verdicts()).filter(|(mutant, _)| mutant["reused"] == true);
        all.map(|(_, verdict)| verdict).collect()
    }

    /// Checks that the fast engine judged the last run without the reference engine.
    #[track_caller]
    pub fn assert_fast(&self) {
        let report = self.report();
        assert_eq!(report["run"]["engine"], "fast", "{}", report["run"]);
        assert!(
            report["mutants"].as_array().unwrap().iter().all(|mutant| mutant["tier"] != "reference"),
            "{report}"
        );
    }
}

#[track_caller]
pub fn eventually(what: &str, seconds: u64, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Below 1 if the kernel has none.
pub fn landlock_version() -> i64 {
    // SAFETY: with a null pointer and this flag, the call only returns Landlock's version.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0, 1) }
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap()
}

fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries =
        walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != "mutandis-out");
    let files = entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path().strip_prefix(folder).unwrap().to_str().unwrap().to_owned(),
                fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
