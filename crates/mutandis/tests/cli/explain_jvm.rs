//! `explain`, `verify` and `tests`, on Java and Kotlin.

use serde_json::json;

use crate::kit::{Project, maven_turn, text};

#[test]
fn java_misses_get_tests_that_maven_compiles_and_that_catch_them() {
    let _turn = maven_turn();
    let project = Project::copy_of("examples/java");
    let code = "package shop;\nclass Sum {\n    long add(long left, long right) { return left + right; }\n    \
                static int size(Object any) { if (any instanceof String text && text.length() > 2) { return text.length(); } return 0; }\n}\n";
    let tests = "package shop;\r\n\r\nimport static org.junit.jupiter.api.Assertions.*;\r\n\r\nclass SumTest {\r\n\t\
                 @org.junit.jupiter.api.Test void adds() { assertEquals(4, new Sum().add(2, 2)); }\r\n\t\
                 @org.junit.jupiter.api.Test void idles() { Sum.size(\"long\"); }\r\n}";
    project.write("src/main/java/shop/Sum.java", code);
    project.write("src/test/java/shop/SumTest.java", tests);
    let ids = project.ids_of(
        &[
            "Sum.add + becomes *",
            "Sum.size any instanceof",
            "Cart.shipping >= becomes >",
            "Cart.add <= becomes <",
        ],
        &[],
    );
    let all = project.apply(&ids);
    assert_eq!(
        (&all[0]["inputs"], &all[0]["tests"]),
        (&json!(["left = 2; right = 2"]), &json!(["shop.SumTest > adds"]))
    );
    assert!(all.iter().map(|own| &own["diagnosis"]).eq([
        "same-value",
        "unchecked",
        "same-value",
        "same-value"
    ]));
    assert!(text(&all[2]["suggestion"], "code").contains("Cart cart = new Cart();\n    cart.add("));

    project.run(&["verify", &ids[0]]).exits(0).prints(text(&all[0]["suggestion"], "name"));
    project.run(&["run", "--operators", "stronger"]);
    let report = project.report();
    let mutants =
        report["mutants"].as_array().unwrap().iter().filter(|own| ids.iter().any(|id| own["id"] == **id));
    assert!(mutants.map(|own| &own["verdict"]).eq(["caught"; 4]));
    project
        .run(&["tests", "--only", "Sum.java", "--operators", "arithmetic,return-value"])
        .exits(0)
        .prints("SumTest > idles reaches 1")
        .prints("1 caught none");
}

#[test]
fn kotlin_misses_get_tests_with_its_defaults_properties_and_extensions() {
    let project = Project::copy_of("examples/kotlin");
    let code = "package shop\n\nfun add(left: Long, right: Long) = left + right\n\nclass Tag(val text: String = \"\", val copies: Int = 1) {\n    \
                val isBulk get() = copies > 9\n}\n\nfun String?.isLong(scale: Int = 1, pad: Int = 0): Boolean {\n    if (this == null) return false\n    return length * scale + pad > 3\n}\n";
    let tests = "package shop\n\nimport kotlin.test.Test\nimport kotlin.test.assertEquals\n\nclass SumTest {\n    @Test\n    fun adds() {\n        \
                 assertEquals(4, add(2, 2))\n        assertEquals(false, Tag(copies = 2).isBulk || \"a\".isLong(pad = 1))\n    }\n}\n";
    project.write("src/main/kotlin/shop/Sum.kt", code);
    project.write("src/test/kotlin/shop/SumTest.kt", tests);
    let ids = project.ids_of(&["add + becomes *", "Tag.isBulk > becomes >=", "isLong > becomes >="], &[]);
    let all = project.apply(&ids);
    assert_eq!(
        (&all[0]["inputs"], &all[0]["diagnosis"]),
        (&json!(["left = 2; right = 2"]), &json!("same-value"))
    );
    assert!(text(&all[1]["suggestion"], "code").contains("9).isBulk)"));
    assert!(text(&all[2]["suggestion"], "code").contains("\".isLong("), "{}", all[2]);
    project.run(&["verify", &ids[0]]).exits(0).prints(text(&all[0]["suggestion"], "name"));
}
