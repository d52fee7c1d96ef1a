package mutandis.state;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The roots that lead to contents which cannot be read, such as memory outside the heap. Only code that reads such a root can
 * get at those. It counts as changing them, so nothing that the root leads to need be compared any more.
 */
final class SealedRoots {
    private final Heap heap;
    private final List<Cell> sealed = new ArrayList<>();

    SealedRoots(Heap heap) {
        this.heap = heap;
    }

    boolean isEmpty() {
        return sealed.isEmpty();
    }

    /** Seals each root that leads to a cell which hides state. */
    void sealMore() {
        Map<Cell, List<Cell>> holders = new HashMap<>();
        Deque<Cell> unfollowed = new ArrayDeque<>();
        heap.forEachLink((holder, held) -> holders.computeIfAbsent(held, absent -> new ArrayList<>()).add(holder));
        holders.keySet().stream().filter(cell -> cell.hidesState).forEach(unfollowed::add);
        Set<Cell> leading = new HashSet<>();
        for (Cell cell = unfollowed.poll(); cell != null; cell = unfollowed.poll()) {
            holders.getOrDefault(cell, Collections.emptyList()).stream().filter(leading::add).forEach(unfollowed::add);
        }
        leading.removeIf(cell -> !heap.isRoot(cell));
        leading.forEach(root -> root.hidesState = true);
        sealed.addAll(leading);
        sealed.sort(Comparator.comparing(root -> root.root.name));
    }

    /** The name of one that {@code isUsed} picks, or null. */
    String find(Predicate<Cell> isUsed) {
        sealed.removeIf(root -> !heap.isRoot(root));
        return sealed.stream().filter(isUsed).map(root -> root.root.name).findFirst().orElse(null);
    }
}
