//! Secrets in variables, URLs and commands reach nothing that Mutandis prints or writes.

use serde_json::json;

use crate::kit::{CHECKS_TOTAL, Project, Ran, text};

const EXPORTS: &str = "--report=html,stryker,pit-xml,sarif,github,gitlab,markdown,csv";
/// Every secret here has these letters.
const MARK: &str = "zq9x";

#[track_caller]
fn assert_private(project: &Project, ran: Ran) -> Ran {
    assert!(
        !format!("{}{}", ran.stdout, ran.stderr).to_lowercase().contains(MARK),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    let holders = project.shell(&format!("grep -rlai {MARK} mutandis-out"));
    assert_eq!((holders.status, holders.stdout.as_str()), (1, ""));
    ran
}

#[test]
fn secrets_in_test_names_and_values_are_masked_everywhere() {
    let code = "import os\n\ndef size(token):\n    return len(token) * 2\n\n\
        def address(name):\n    url = os.environ['QUEUE']\n    return url + name\n";
    let tests = "import os, urllib.parse, pytest, vault\n\nKEY = os.environ['SIGNING_KEY']\n\
        CASES = [KEY, urllib.parse.quote(KEY), os.environ['GIVEN_SECRET'], os.environ['QUEUE'], 'true', '100']\n\n\
        @pytest.mark.parametrize('token', CASES)\ndef test_size(token):\n    vault.size(token)\n\n\
        @pytest.mark.parametrize('token', CASES[:1])\ndef test_address(token):\n    assert vault.address(token)\n";
    let settings = "operators = ['arithmetic']\nthreshold = 0\nenv = ['GIVEN_SECRET=zq9x-from-settings']\n";
    let mut project =
        Project::with(&[("vault.py", code), ("test_vault.py", tests), ("mutandis.toml", settings)]);
    let variables = [
        ("SIGNING_KEY", "é&zq9x\\ü"),
        ("QUEUE", "amqp://me:zq9x77@mq"),
        ("USE_KEY", "true"),
        ("TOKEN_TTL", "100"),
    ];
    project.environment = variables.map(|(name, value)| (name, value.to_owned())).into();
    let private = |arguments: &[&str]| assert_private(&project, project.run(arguments).exits(0));

    private(&["run", EXPORTS, "--json=mutandis-out/poodle.json", "--format=jsonl", "-v"]);
    let cases = [
        "«SIGNING_KEY escaped»",
        "«SIGNING_KEY in a path»",
        "«GIVEN_SECRET»",
        "amqp://me:«QUEUE password»@mq",
        "true",
        "100",
    ];
    let names = json!(cases.map(|case| format!("test_vault.py::test_size[{case}]")));
    assert_eq!(project.report()["mutants"][0]["covered_by"], names);
    private(&["run", "--format=json"]);
    assert_eq!((project.reused().len(), &project.report()["mutants"][0]["covered_by"]), (2, &names));

    let ids = project.ids_of(&["size * becomes /", "address + becomes", "address None"], &[]);
    private(&["verify", &ids[1], "--format=json"]).prints("test_address[«SIGNING_KEY escaped»]");
    private(&["explain", &ids[2]]).prints("caught");
    project.edit("test_vault.py", "assert vault", "vault");
    private(&["explain", &ids[2]]).prints("url = 'amqp://me:***@mq'");
    private(&["audit", "--format=json"]);
    private(&["tests"]).prints("«GIVEN_SECRET»");

    project.edit("test_vault.py", "vault.size(token)", "assert token * 20 == os.environ['QUEUE']");
    assert_private(&project, project.run(&["run"]).exits(3).says("test_size[«SIGNING_KEY escaped»]"));
}

#[test]
fn a_flaky_test_with_a_secret_in_its_name_still_catches_nothing_once_the_secret_has_changed() {
    let tests = "import os, pytest, sums\n\n@pytest.mark.parametrize('_', [os.environ['API_TOKEN']])\n\
        def test_add(_):\n    assert sums.add(2, 3) == 5\n\ndef test_runs():\n    sums.add(1, 1)\n";
    let mut project = Project::sums();
    project.write("tests/test_sums.py", tests);
    project.environment = vec![("API_TOKEN", "first-zq9x".into())];
    project.run(&["run"]).exits(0);
    let mut report = project.report();
    report["flaky_tests"] = json!([report["mutants"][0]["caught_by"]]);
    project.write("mutandis-out/report.json", report.to_string());
    project.environment = vec![("API_TOKEN", "second-zq9x".into())];
    project.run(&["verify", text(&report["mutants"][0], "id")]).exits(1);
}

#[test]
fn a_recorded_command_keeps_no_password_and_is_recalled_only_whole() {
    let mut project = Project::price();
    let command = format!("echo mysql://root:zq9x@db --token=zq9x-123; {CHECKS_TOTAL}");
    assert_private(&project, project.run(&["run", "--test-command", &command]).exits(1));
    project.run(&["audit"]).exits(2).says("give --test-command again");
    project.run(&["audit", "--test-command", &command]).exits(0);
    assert_private(&project, project.run(&["run", "--test-command", &format!("{command}; false")]).exits(3));

    project.environment = vec![("DB_PASS", "zq9x-456".into())];
    let command = format!("test zq9x-456 = $DB_PASS && {CHECKS_TOTAL}");
    project.run(&["run", "--test-command", &command]).exits(1);
    assert_private(&project, project.run(&["audit"]).exits(0));
}
