package traps;

import module java.base;

final class Traps {
    static final int CONSTANT = 10 * 6;
    static final int LABEL = 1 + 1;
    static final List<String> REGISTERED = new ArrayList<>();
    static final Deque<String> OPEN = new ArrayDeque<>();
    private static final Map<Integer, Integer> SQUARES = new HashMap<>();

    static class LoadTime {
        static final int LIMIT;

        static {
            LIMIT = Integer.parseInt("40") + 2;
        }
    }

    enum Size {
        LARGE(5);

        final int doubled;

        Size(int units) {
            doubled = units * 2;
        }
    }

    static int cached(int n) {
        return SQUARES.computeIfAbsent(n, _ -> n * n);
    }

    static int inFixture(int rate) {
        return rate * 3;
    }

    static void changesState(String name) {
        REGISTERED.add(name);
    }

    static String labelled(int n) {
        return switch (n) {
            case 0 -> "zero";
            case LABEL -> "two";
            default -> "other";
        };
    }

    static boolean feedsACatch(Path file) {
        try {
            Files.size(file);
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    public static void main(String[] arguments) {
        IO.print(6 * 7); // nomut: call-removal
    }

    static int inThread(int n) {
        return n * 4;
    }

    static void poisons() {
        OPEN.addLast("door"); // nomut
        OPEN.removeLast();
    }

    static int afterPoison(int n) {
        return n * 1;
    }

    static int behindPort(int n) {
        return n * 1;
    }

    static void endless(Deque<Integer> queue) {
        while (queue.peek() != null) queue.removeFirst();
    }

    static void onlyLonger(int laps) throws InterruptedException {
        long end = laps / 10;
        for (long lap = 0; lap < 5 * end; lap++) { // nomut
            if (lap == 1_500_000) Thread.sleep(1100); // nomut
        }
    }

    static int testedFlakily(int n) {
        return n * 1;
    }

    static void exits(int n) {
        if (n * 2 < n) System.exit(3); // nomut: call-removal
    }

    static int onlyInSlowTests(int n) {
        return n * 2;
    }
}
