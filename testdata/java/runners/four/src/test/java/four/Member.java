package four;

/** It passes only as a member of its suite. */
public class Member {
    @org.junit.Test public void member() { org.junit.Assert.assertEquals(SuiteTest.two, Marks.member(1)); }
}
