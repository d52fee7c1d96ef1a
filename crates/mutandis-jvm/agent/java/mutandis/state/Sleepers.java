package mutandis.state;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells whether the threads that tests have left behind have slept through a test, and so have had no part in it.
 *
 * <p>Only Linux shows that. It marks a thread as running as soon as another wakes it, and counts how often each has stopped.
 * Java does not say which of the system's threads is which, so all that have the same name are watched.
 */
final class Sleepers {
    /** Linux keeps this much of a thread's name. */
    private static final int NAME_LENGTH = 15;

    private List<Thread> watched = new ArrayList<>();
    private final List<File> statuses = new ArrayList<>();
    /** How often each had stopped at the last call. It is null if any may have been running. */
    private String stops = "";

    /** {@code busy} are the threads that have something to do. Gives one that may have run since the last call, or null. */
    Thread oneThatHasRun(List<Thread> busy, List<Thread> live) {
        List<Thread> earlier = watched;
        String earlierStops = stops;
        watched = busy;
        try {
            boolean areFound = earlierStops != null && busy.equals(earlier) || find(live);
            stops = areFound ? countStops() : null;
        } catch (IOException | RuntimeException endedOrUnknown) {
            stops = null;
        }
        boolean haveSlept = stops != null && stops.equals(earlierStops) && busy.equals(earlier);
        List<Thread> suspects = busy.isEmpty() ? earlier : busy;
        return haveSlept || suspects.isEmpty() ? null : suspects.get(suspects.size() - 1);
    }

    /** A thread that another has renamed keeps its old name in the system, and then too few are found. */
    private boolean find(List<Thread> live) throws IOException {
        Set<String> names = watched.stream().map(Sleepers::nameOf).collect(Collectors.toSet());
        statuses.clear();
        for (File task : names.isEmpty() ? new File[0] : new File("/proc/self/task").listFiles()) {
            if (names.contains(lines(new File(task, "comm")).get(0))) {
                statuses.add(new File(task, "status"));
            }
        }
        return statuses.size() == live.stream().map(Sleepers::nameOf).filter(names::contains).count();
    }

    private String countStops() throws IOException {
        StringBuilder counts = new StringBuilder();
        for (File status : statuses) {
            List<String> lines = lines(status);
            if (!lines.contains("State:\tS (sleeping)") || lines.stream().noneMatch(line -> line.startsWith("voluntary_ctxt_switches"))) {
                return null;
            }
            lines.stream().filter(line -> line.contains("ctxt_switches")).forEach(counts::append);
        }
        // An interrupt does not wake a thread that waits for a socket.
        watched.forEach(thread -> counts.append(thread.isInterrupted()).append(thread.getName()).append(thread.getPriority()));
        return counts.toString();
    }

    private static String nameOf(Thread thread) {
        return thread.getName().substring(0, Math.min(NAME_LENGTH, thread.getName().length()));
    }

    private static List<String> lines(File file) throws IOException {
        return Files.readAllLines(file.toPath(), StandardCharsets.ISO_8859_1);
    }
}
