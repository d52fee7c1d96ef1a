package mutandis.state;

import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import mutandis.state.Incidents.Span;

/**
 * The shared state that cannot be compared: memory outside the heap, sockets, and the stacks of threads. It counts as changed
 * whenever any code has got at it.
 */
final class UnseenState {
    final Sockets sockets = new Sockets();
    private final Heap heap;
    private final Incidents incidents;
    private final SealedRoots sealedRoots;
    private final Sleepers sleepers = new Sleepers();
    /** What ran to prepare tests. Any of them may have been given what that has read, as a parameter or in its instance. */
    private final BitSet usesBeforeTests = new BitSet();

    UnseenState(Heap heap, Incidents incidents) {
        this.heap = heap;
        this.incidents = incidents;
        sealedRoots = new SealedRoots(heap);
    }

    /** The uses since the last mark count for every later test. */
    void keepUses() {
        usesBeforeTests.or(Uses.takeSinceMark());
    }

    /** Seals the roots that have come to lead to such memory. The journal goes too, since it holds on to what they lead to. */
    void sealRoots() {
        if (heap.hasMetHiddenState) {
            heap.hasMetHiddenState = false;
            sealedRoots.sealMore();
            heap.dropJournal();
        }
    }

    /** For all that has happened since the journal had this length. A running initialiser needs the journal, so nothing is sealed then. */
    void noteUseOfMemory(int journal, boolean maySeal) {
        BitSet uses = Uses.takeSinceMark();
        boolean isNew = heap.hasMetHiddenState;
        if (!isNew && sealedRoots.isEmpty()) {
            return;
        }
        Set<Cell> written = new HashSet<>(heap.changedSince(Math.min(journal, heap.journal.size()), Integer.MAX_VALUE));
        if (maySeal) {
            sealRoots();
        }
        uses.or(usesBeforeTests);
        Predicate<Cell.Root> isRead = Uses.readBy(uses).or(root -> root.holder.isEmpty() || Uses.isBlind());
        String used = sealedRoots.find(root -> isRead.test(root.root) || written.contains(root));
        if (used != null || isNew) {
            incidents.note((used == null ? "a static field" : used) + " leads to memory that cannot be compared", Span.JVM);
        }
    }

    /** Call this after a scan, which has seen whatever a test has put out for a thread that has not yet woken. */
    void noteUseOfLiveParts(List<Thread> busy, List<Thread> live) {
        if (sockets.takeUse()) {
            incidents.note("it uses a socket", Span.FILES);
        }
        Thread thread = sleepers.oneThatHasRun(busy, live);
        if (thread != null) {
            incidents.note("the thread " + thread.getName() + " is running", Span.FILES);
        }
    }
}
