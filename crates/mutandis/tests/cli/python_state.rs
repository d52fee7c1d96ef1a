//! State that one Python test leaves for another must make neither a wrong miss nor a wrong catch.

use crate::kit::{Project, text};

pub const SETTINGS: (&str, &str) =
    ("mutandis.toml", "operators = ['arithmetic']\nthreshold = 0\nworkers = 2\n");

/// What the channels use.
const SHARED: &str = "\
import collections, contextvars, ctypes, decimal, functools, io, itertools, json, logging, os, random, signal, socket
import sqlite3, subprocess, sys, tempfile, threading, time, pytest, store, sums

class Box:
    __slots__ = ('slot',)
    shared = 0

def closure(count=[0]):
    cell = 0
    def bump(by):
        nonlocal cell
        cell += by
        return cell
    return bump

@functools.lru_cache(maxsize=8)
def cached(key): return next(TICKS)

@functools.singledispatch
def dispatched(value): return 0

def replaced(): return 0

def counter():
    yield from (1, 2, 3)

box, bump, buffer, stream = Box(), closure(), bytearray(1), io.StringIO()
members, box.slot, renamed, ordered = set(), 0, {'old': 1}, collections.OrderedDict(a=1, b=2)
left, right, walker, steps, TICKS = [1], [], iter([1, 2]), counter(), itertools.count()
variable, local, lock = contextvars.ContextVar('variable', default=0), threading.local(), threading.Lock()
plain, many, queue, large = type('Plain', (), {})(), [0] * 99, collections.deque([0]), set(range(99))
plain.value = 0
wrapped, libc = io.TextIOWrapper(io.BytesIO(b'ab')), ctypes.CDLL(None)
wrapped.read(1), libc.srand(1), libc.rand
HERE, HOME = os.path.dirname(__file__), os.getcwd()
OUTSIDE = os.path.join(BESIDE, 'left outside')

@pytest.fixture(scope='session')
def by_session(): return []

@pytest.fixture(scope='module')
def by_module(): return {}
";

/// A name, a statement that leaves something, and an expression that is true once it has.
type Channel = (&'static str, &'static str, &'static str);

/// A fork undoes these, and each can be compared.
const COMPARED: &[Channel] = &[
    ("module_global", "store.value = 1", "store.value"),
    ("class_attribute", "Box.shared = 1", "Box.shared"),
    (
        "translator",
        "__import__('gettext').NullTranslations().install()",
        "hasattr(sys.modules['builtins'], '_')",
    ),
    ("slot", "box.slot = 1", "box.slot"),
    ("closure_cell", "bump(1)", "bump(0)"),
    ("mutable_default", "closure.__defaults__[0][0] = 1", "closure.__defaults__[0][0]"),
    ("function_attribute", "counter.seen = 1", "hasattr(counter, 'seen')"),
    ("new_defaults", "counter.__defaults__ = (1,)", "counter.__defaults__"),
    ("new_code", "replaced.__code__ = (lambda: 1).__code__", "replaced()"),
    ("instance_attribute", "plain.value = 1", "plain.value"),
    ("item_in_place", "many[-1] = 1", "many[-1]"),
    ("queued_item", "queue[0] = 1", "queue[0]"),
    ("member_in_place", "large.symmetric_difference_update([0, 128])", "128 in large"),
    ("docstring", "counter.__doc__ = 'left'", "counter.__doc__"),
    ("dispatch", "dispatched.register(int, abs), dispatched(1)", "dispatched(1)"),
    ("rounding_flag", "decimal.Decimal(1) / 3", "decimal.getcontext().flags[decimal.Inexact]"),
    ("member", "members.add(1)", "members"),
    ("cache", "cached(1)", "cached.cache_info().currsize"),
    ("bytes_in_place", "buffer[0] = 1", "buffer[0]"),
    ("text_stream", "stream.write('a')", "stream.getvalue()"),
    ("renamed_key", "renamed['new'] = renamed.pop('old')", "'new' in renamed"),
    ("reordering", "ordered.move_to_end('a')", "list(ordered)[0] == 'b'"),
    ("moved_item", "right.append(left.pop())", "right"),
    ("held_lock", "lock.acquire()", "lock.locked()"),
    ("context_variable", "variable.set(1)", "variable.get()"),
    ("thread_local", "local.seen = 1", "hasattr(local, 'seen')"),
    ("environment", "os.environ['LEFT'] = '1'", "'LEFT' in os.environ"),
    ("search_path", "sys.path.append('/left')", "'/left' in sys.path"),
    ("signal_handler", "signal.signal(signal.SIGUSR1, print)", "signal.getsignal(signal.SIGUSR1) is print"),
    ("logger", "logging.getLogger().setLevel(7)", "logging.getLogger().level == 7"),
    ("precision", "decimal.getcontext().prec = 5", "decimal.getcontext().prec == 5"),
    ("recursion_limit", "sys.setrecursionlimit(1234)", "sys.getrecursionlimit() == 1234"),
    ("library_class", "json.JSONEncoder.key_separator = ':  '", "json.JSONEncoder.key_separator == ':  '"),
    (
        "fresh_import",
        "__import__('mimetypes').add_type('a/b', '.left')",
        "'.left' in __import__('mimetypes').types_map",
    ),
    ("fake_module", "sys.modules['left'] = store", "'left' in sys.modules"),
    ("pytests_module", "pytest.left = 1", "hasattr(pytest, 'left')"),
    ("pytests_settings", "request.config.left = 1", "hasattr(request.config, 'left')"),
    ("pytests_node", "request.node.parent.left = 1", "hasattr(request.node.parent, 'left')"),
    ("session_fixture", "by_session.append(1)", "by_session"),
    ("module_fixture", "by_module[1] = 1", "by_module"),
    ("file_inside", "open(HERE + '/left', 'w').close()", "os.path.exists(HERE + '/left')"),
    (
        "temporary_folder",
        "os.mkdir(tempfile.gettempdir() + '/left')",
        "os.path.exists(tempfile.gettempdir() + '/left')",
    ),
];

const OTHERS: &[Channel] = &[
    ("iterator", "next(walker)", "walker.__length_hint__() == 1"),
    ("generator", "next(steps)", "steps.gi_yieldfrom"),
    ("wrapped_text", "wrapped.read(1)", "not wrapped.read(1)"),
    ("foreign_call", "libc.srand(2)", "[libc.rand(), libc.srand(2)][0] == libc.rand()"),
    ("seed", "random.seed(1)", "random.getstate() == random.Random(1).getstate()"),
    ("folder", "os.chdir('/')", "os.getcwd() != HOME"),
    ("file_outside", "open(OUTSIDE, 'w').close()", "os.path.exists(OUTSIDE)"),
    (
        "database",
        "sqlite3.connect(HERE + '/db').execute('create table t(a)')",
        "os.path.exists(HERE + '/db')",
    ),
    ("shell", "subprocess.call(['touch', HERE + '/shell'])", "os.path.exists(HERE + '/shell')"),
    (
        "interpreter",
        "subprocess.call([sys.executable, '-c', 'open(\"child\", \"w\")'], cwd=HERE)",
        "os.path.exists(HERE + '/child')",
    ),
    (
        "thread",
        "threading.Thread(target=time.sleep, args=[60], daemon=True).start()",
        "threading.active_count() > 1",
    ),
    ("named_pipe", "os.mkfifo(HERE + '/pipe')", "os.path.exists(HERE + '/pipe')"),
    ("descriptor", "os.dup2(socket.socketpair()[0].detach(), 90)", "os.path.exists('/dev/fd/90')"),
];

pub fn functions<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("def {name}():\n    return 1 + 1\n")).collect()
}

/// Each channel has a function with one mutant, a test that may leave something, and a later one that looks for it.
fn project_with(channels: &[Channel], leaving: &str, looking: &str) -> Project {
    let project = Project::with(&[SETTINGS, ("store.py", "value = 0\n")]);
    project.write("sums.py", functions(channels.iter().map(|channel| channel.0)));
    let tests = |kind: &str, body: &str| -> String {
        let test = |&(name, leave, is_left): &Channel| {
            let fixtures =
                ["request", "by_session", "by_module"].into_iter().filter(|fixture| leave.contains(fixture));
            let body = body
                .replace("CALL", &format!("sums.{name}()"))
                .replace("LEAVE", leave)
                .replace("IS_LEFT", is_left);
            format!("def test_{kind}_{name}({}):\n    {body}\n", Vec::from_iter(fixtures).join(", "))
        };
        channels.iter().map(test).collect()
    };
    let shared = SHARED.replace("BESIDE", &format!("{:?}", project.beside("")));
    project.write(
        "tests/test_all.py",
        [shared, tests("leaves", leaving), tests("looks", looking), "def test_end(): pass\n".into()].concat(),
    );
    project
}

#[track_caller]
fn assert_all(project: &Project, channels: &[Channel], verdict: &str) {
    assert_eq!(
        project.verdicts(),
        Vec::from_iter(channels.iter().map(|channel| format!("{} {verdict}", channel.0)))
    );
    project.assert_fast();
}

pub fn tiers(project: &Project) -> Vec<String> {
    let report = project.report();
    report["mutants"].as_array().unwrap().iter().map(|mutant| text(mutant, "tier").to_owned()).collect()
}

#[test]
fn what_only_a_mutant_leaves_is_noticed_by_a_test_that_never_reaches_it() {
    let channels = [COMPARED, OTHERS].concat();
    let project = project_with(&channels, "if CALL != 2: LEAVE", "assert not (IS_LEFT)");
    project.run(&["run"]).exits(0);
    assert_all(&project, &channels, "caught");
}

/// The newest interpreter's dictionaries have no versions, and so are compared in another way.
#[test]
fn a_test_that_tolerates_a_mutant_after_an_earlier_one_does_not_catch_it() {
    let project = project_with(COMPARED, "LEAVE", "assert CALL == 2 or (IS_LEFT)");
    project
        .run(&["run", "--python", &std::env::var("NEWEST_PYTHON").expect("scripts/test sets it")])
        .exits(0);
    assert_all(&project, COMPARED, "missed");
}

#[test]
fn what_one_trial_leaves_is_gone_in_the_next() {
    let project =
        project_with(COMPARED, "is_left = bool(IS_LEFT); LEAVE; assert CALL == 2 or is_left", "pass");
    project.run(&["run"]).exits(0);
    assert_all(&project, COMPARED, "caught");
    assert_eq!(project.report()["flaky_tests"], serde_json::json!([]));
}

#[test]
fn undoing_a_trial_spoils_no_cache_and_no_order_and_an_unclear_suite_is_repeated_among_clean_files() {
    let tests = "import functools, os, pytest, sums\nnames = {'a', 'b', 'c', 'd', 'e', 'f', 'g'}\norder = list(names)\n\
        @functools.lru_cache(maxsize=8)\ndef cached(key): return key\ncached(1)\n\
        def test_cache():\n    assert cached(1) == 1\n    if sums.clears() != 2 or sums.clears_too() != 2: cached.cache_clear(), cached(1)\n\
        def test_set():\n    assert list(names) == order\n    if sums.adds() != 2: names.update(range(99)), 1 / 0\n    sums.looks()\n\
        def test_skips():\n    os.mkdir('made')\n    if sums.skips() != 2: pytest.skip()\ndef test_end(): pass\n";
    let code = functions(["clears", "clears_too", "adds", "looks", "skips"]);
    let project = Project::with(&[SETTINGS, ("sums.py", &code), ("test_all.py", tests)]);
    project.run(&["run", "--workers", "1"]).exits(0);
    assert_eq!(
        project.verdicts(),
        ["clears missed", "clears_too missed", "adds caught", "looks missed", "skips missed"]
    );
}

#[test]
fn the_files_of_a_trial_are_put_back_among_those_that_earlier_tests_have_left() {
    let names = Vec::from_iter((0..6).map(|number| format!("f{number}")));
    let tests = format!(
        "import os, sums\ndef test_leaves():\n    for name in 'abc': open(name, 'w').write(name)\n\
        def test_changes():\n    assert [open(name).read() for name in 'abc'] == list('abc') and not os.path.exists('d')\n    \
        open('a', 'a').write('more'), os.remove('b'), os.mkdir('d'), os.rename('c', 'd/c')\n    \
        assert [getattr(sums, name)() for name in {names:?}][:3] == [2] * 3\ndef test_end(): pass\n"
    );
    let code = functions(names.iter().map(String::as_str));
    let project = Project::with(&[SETTINGS, ("sums.py", &code), ("test_all.py", &tests)]);
    project.run(&["run", "--workers", "1"]).exits(0);
    assert_eq!(
        project.verdicts(),
        ["f0 caught", "f1 caught", "f2 caught", "f3 missed", "f4 missed", "f5 missed"]
    );
    assert_eq!(tiers(&project), ["warm"; 6]);
    assert!(project.read("mutandis-out/logs/trials.tsv").matches("prepare").count() <= 2);
}

#[test]
fn only_a_miss_that_leaves_something_else_than_usual_needs_the_whole_suite() {
    let tests = "\
import logging, os, subprocess, sys, tempfile, unittest, pytest, sums
from unittest import mock
seen = {}

def test_patched(monkeypatch):
    monkeypatch.setenv('A', str(sums.patched()))
    with mock.patch('os.getcwd'): logging.warning('%d', sums.patched())
def test_own_files(tmp_path):
    (tmp_path / 'a').write_text(str(sums.own_files()))
    with tempfile.TemporaryDirectory() as folder: open(folder + '/a', 'w').close()
def test_import():
    import fractions, netrc
    sums.imports()
def test_child(): subprocess.run([sys.executable, '-c', 'import sums; sums.in_a_child()'], check=True)
def test_same(): seen['same'] = sums.same_leftover() >= 0
def test_other(): seen['other'] = sums.other_leftover()
def test_file(): open('left', 'w').write(str(sums.other_file()))
def test_told(tmp_path):
    seen['file'] = tmp_path / 'a'
    seen['file'].write_text(str(sums.told_file()))
def test_skips():
    if sums.skips() != 2: pytest.skip()
def test_log(): logging.warning('%s' * sums.bad_format(), 1, 2)
class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.values = []
    def test_a(self): self.values.append(sums.under_a_class())
    def test_b(self): self.assertEqual(self.values, [2])
def test_end(): assert seen['other'] == 2 and open('left').read() == seen['file'].read_text() == '2'
";
    let expected = [
        "patched missed warm",
        "own_files missed warm",
        "imports missed warm",
        "in_a_child missed warm",
        "same_leftover missed warm",
        "other_leftover caught fresh",
        "other_file caught fresh",
        "told_file caught fresh",
        "skips missed fresh",
        "bad_format caught warm",
        "under_a_class caught fresh",
    ];
    let code = functions(expected.map(|line| line.split(' ').next().unwrap()));
    let project = Project::with(&[SETTINGS, ("sums.py", &code), ("test_all.py", tests)]);
    project
        .run(&[
            "run",
            "--workers",
            "1",
            "--python",
            &std::env::var("OLDEST_PYTHON").expect("scripts/test sets it"),
        ])
        .exits(0);
    let found = project
        .verdicts()
        .into_iter()
        .zip(tiers(&project))
        .map(|(verdict, tier)| format!("{verdict} {tier}"));
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn compiled_code_counts_as_changing_its_state_only_in_the_tests_that_run_it() {
    let tests = "import hashlib, pytest, _time_machine, sums\ndigest = hashlib.md5()\n\
        def test_feeds(): digest.update(b'a' * sums.fed())\n\
        def test_digest(): assert digest.digest() == hashlib.md5(b'aa').digest()\ndef test_after(): pass\n\
        def test_pure(): sums.pure()\ndef test_patches(): sums.patches() == 2 or _time_machine.patch()\n\
        def test_unpatched(): pytest.raises(ValueError, _time_machine.original_time)\n";
    let code = functions(["fed", "pure", "patches"]);
    let project = Project::with(&[SETTINGS, ("sums.py", &code), ("test_all.py", tests)]);
    let python = std::env::var("PYTHON_WITH_LIBRARIES").expect("scripts/test sets it");
    project.run(&["run", "--python", &python]).exits(0);
    assert_eq!(project.verdicts(), ["fed caught", "pure missed", "patches caught"]);
    assert_eq!(tiers(&project)[1], "warm");
}

#[test]
fn idle_foreign_functions_streams_in_memory_and_files_that_are_gone_leave_a_miss_final() {
    let tests = "\
import ctypes, io, itertools, os, subprocess, sys, tempfile, pytest, sums
idle, stream, captured = ctypes.CDLL(None).getpid, io.TextIOWrapper(io.BytesIO()), sys.stdout.buffer
used_up = itertools.product('ab')
list(used_up)

@pytest.fixture
def unclosed(tmp_path): return open(tmp_path / 'a', 'w')

def test_pure(): sums.pure()
def test_fixture(unclosed): sums.unclosed()
def test_links():
    os.symlink('linked', 'link')
    with open('link', 'w') as file: file.write(str(sums.links()))
    os.remove('link')
def test_lends():
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run([sys.executable, '-c', f'open({file.name!r}, \"w\").write(str({sums.lends()}))'])
def test_keeps():
    open('kept', 'w').close()
    subprocess.run([sys.executable, '-c', f'open(\"kept\", \"w\").write(str({sums.keeps()}))'])
def test_end(): assert open('kept').read() == open('linked').read() == '2'
";
    let code = functions(["pure", "unclosed", "links", "lends", "keeps"]);
    let project = Project::with(&[SETTINGS, ("sums.py", &code), ("test_all.py", tests)]);
    project.run(&["run"]).exits(0);
    assert_eq!(
        project.verdicts(),
        ["pure missed", "unclosed missed", "links caught", "lends missed", "keeps caught"]
    );
    assert_eq!(tiers(&project), ["warm", "warm", "fresh", "warm", "fresh"]);
}

#[test]
fn an_iterator_of_combinations_that_is_not_used_up_cannot_be_compared() {
    let tests = "import itertools, sums\npairs = itertools.product('aa')\nnext(pairs)\n\
        def test_takes(): sums.takes() == 2 or next(pairs)\ndef test_between(): pass\ndef test_looks(): next(pairs)\n";
    let project = Project::with(&[SETTINGS, ("sums.py", &functions(["takes"])), ("test_all.py", tests)]);
    project
        .run(&["run", "--python", &std::env::var("NEWEST_PYTHON").expect("scripts/test sets it")])
        .exits(0);
    assert_eq!(project.verdicts(), ["takes caught"]);
}

#[test]
fn a_test_that_fails_only_among_the_leftovers_of_the_first_pass_costs_no_second_trace_and_no_import() {
    let tests = "import sums\nseen = []\ndef test_first():\n    assert not seen\n    assert sums.first() == 2\n\
        def test_leaves(): seen.append(1)\n";
    let project = Project::with(&[SETTINGS, ("sums.py", &functions(["first"])), ("test_all.py", tests)]);
    project.run(&["run"]).exits(0);
    assert_eq!((project.verdicts(), tiers(&project)), (vec!["first caught".into()], vec!["warm".into()]));
    assert_eq!(project.read("mutandis-out/logs/trials.tsv").matches("trace").count(), 1);
}

#[test]
fn a_catch_is_not_reused_once_an_earlier_test_prepares_what_it_missed() {
    let code = "names = []\ndef start():\n    pass\ndef fill():\n    names.append('a')  # nomut\n\
        def first():\n    if len(names) == 0:  # nomut\n        fill()\n    return names[0]  # nomut\n";
    let tests = "import a\ndef test_start(): a.start()\ndef test_first(): assert a.first() == 'a'\n";
    let project = Project::with(&[("a.py", code), ("test_a.py", tests)]);
    let run = || project.run(&["run", "--operators", "call-removal", "--threshold", "0"]).exits(0);
    run();
    assert_eq!(project.verdicts(), ["first caught"]);
    project.edit("a.py", "pass", "fill()  # nomut");
    run();
    assert_eq!(project.verdicts(), ["first uncovered"]);
}
