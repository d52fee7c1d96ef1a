//! PIT's settings in a build, and mutastic's ignores.

use serde_json::json;

use crate::kit::Project;

const MAVEN: &str = "<plugin>
  <artifactId>pitest-maven</artifactId>
  <configuration>
    <targetClasses><param>${project.groupId}.*</param></targetClasses>
    <targetTests>shop.*Test</targetTests>
    <excludedClasses><param>*Dto</param></excludedClasses>
    <excludedMethods><param>toString</param><param>C*</param></excludedMethods>
    <mutators><mutator>MATH</mutator><mutator>VOID_METHOD_CALLS</mutator></mutators>
    <mutationThreshold>85</mutationThreshold>
    <withHistory>true</withHistory>
  </configuration>
</plugin>";
const GROOVY: &str = "pitest {
    targetClasses = ['shop.*']  // all of ours
    targetTests = ['shop.*Test']
    excludedClasses = [
        '*Dto',
    ]
    excludedMethods = ['toString']; mutators = ['MATH', 'VOID_METHOD_CALLS']
    mutationThreshold = 85
    withHistory = true
}";
const KOTLIN: &str = r#"configure<PitestPluginExtension> {
    targetClasses.set(setOf("shop.*"))
    targetTests.add("shop.*Test")
    excludedClasses = listOf("*Dto")
    excludedMethods.set(setOf("toString"))
    mutators.addAll("MATH", "VOID_METHOD_CALLS")
    mutationThreshold.set(85)
    withHistory.set(someFlag)
}"#;

fn pom(plugin: &str) -> String {
    format!("<project><groupId>shop</groupId><build><plugins>\n{plugin}</plugins></build></project>")
}

#[test]
fn setup_imports_the_same_from_each_kind_of_build() {
    for (file, build) in
        [("pom.xml", &pom(MAVEN)[..]), ("build.gradle", GROOVY), ("build.gradle.kts", KOTLIN)]
    {
        let project = Project::with(&[(file, build)]);
        for class in ["shop.deep.Cart", "shop.CartDto", "other.Tax"] {
            let (package, name) = class.rsplit_once('.').unwrap();
            let members = "val two = 1 + 1\nfun toDto(a: Int) = a + 1\nfun toString(a: Int) = a + 1";
            project.write(
                &format!("src/main/kotlin/{name}.kt"),
                format!("package {package}\nclass {name} {{\n{members}\n}}"),
            );
        }
        assert_eq!(project.settings(&[])["threshold"], 80.0);
        project.run(&["config", "--setup"]).exits(0).says("`withHistory` is not used");
        let settings = project.settings(&[]);
        assert_eq!(
            (&settings["threshold"], &settings["only-test"]),
            (&json!(85.0), &json!(["shop.*Test"])),
            "{file}"
        );
        assert_eq!(settings["operators"], json!(["arithmetic", "bitwise", "assignment", "call-removal"]));
        assert_eq!(project.distinct("function", &[]), ["Cart", "Cart.toDto"], "{file}");
    }
}

#[test]
fn a_mistake_in_them_is_named_with_its_line() {
    let with = |old, new| {
        Project::with(&[("pom.xml", &pom(&MAVEN.replace(old, new)))]).run(&["config", "--setup"]).exits(2)
    };
    with("MATH", "MATHS").says("pom.xml: line 9").says("did you mean `MATH`?");
    with("85", "high").says("pom.xml: line 10");
    with("</mutators>", "").says("pom.xml: line");
}

#[test]
fn the_ignores_of_mutastic_are_not_passed_over_in_silence() {
    let project = Project::price();
    project.write(".mutastic/ignores.yaml", "ignores: []");
    project.run(&["list"]).exits(0).says("mutastic's ids cannot be mapped");
}
