//! JVM state that cannot be compared: threads, sockets and memory outside the heap. Only the tests that get at it leave it changed.

use crate::kit::{Project, text};

const LEAVERS: &str = "\
UnseenTest > a_starts: the thread server is running
UnseenTest > c_writesToABuffer: UnseenTest.buffer leads to memory that cannot be compared
UnseenTest > d_writesThroughAnAlias: UnseenTest.ALIAS leads to memory that cannot be compared
UnseenTest > e_writesToASocket: it uses a socket
UnseenTest > e_writesToAnOption: it uses a socket
UnseenTest > f_interrupts: the thread server is running
UnseenTest > f_interruptsAWaiter: the thread server is running
UnseenTest > h_finds: the thread server is running
";

#[test]
fn a_thread_a_socket_or_a_direct_buffer_counts_only_for_the_tests_that_get_at_it() {
    let project = Project::copy_of("testdata/java/unseen-state");
    project.run(&["run"]).exits(1);
    project.assert_fast();
    assert_eq!(project.read("mutandis-out/logs/leavers.log"), LEAVERS);
    assert_eq!(
        project.verdicts(),
        [
            "Sums.besideThem missed",
            "Sums.inABuffer caught",
            "Sums.throughAnAlias caught",
            "Sums.inASocket caught",
            "Sums.interrupts caught",
            "Sums.inAnOption caught",
            "Sums.interruptsAWaiter caught",
            "Sums.afterThem missed",
        ]
    );
    let report = project.report();
    assert_eq!([0, 7].map(|miss| text(&report["mutants"][miss], "tier")), ["warm"; 2]);
}
