// nomut: start
/** What a case does is its result, and the order of its notes. */
public abstract class Case {
    public int notes;

    public int note(int value) {
        notes = notes * 31 + value + 1;
        return value;
    }

    /** An empty list that notes each question. */
    public java.util.List<String> noisyList() {
        return new java.util.ArrayList<String>() {
            @Override
            public boolean isEmpty() {
                return note(0) == 0;
            }

            @Override
            public String toString() {
                return "list " + note(0);
            }
        };
    }

    public static int inAThread(java.util.function.IntSupplier work) {
        return java.util.concurrent.CompletableFuture.supplyAsync(work::getAsInt, task -> new Thread(task).start()).join();
    }
}
