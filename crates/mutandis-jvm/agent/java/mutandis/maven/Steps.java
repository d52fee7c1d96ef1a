package mutandis.maven;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import mutandis.wire.Mailbox;
import org.apache.maven.execution.MojoExecutionEvent;

/** Pauses around each goal that might read the text of a source, so that Mutandis can see which files it opens. */
final class Steps {
    /** Mutandis knows what these do with a source. */
    private static final List<String> KNOWN =
            Arrays.asList("kotlin-maven-plugin", "maven-compiler-plugin", "maven-resources-plugin", "maven-surefire-plugin");

    /** In a parallel build, no other goal may run beside one that is watched. */
    private final ReentrantReadWriteLock turns = new ReentrantReadWriteLock();

    private int pauses;
    private Map<Object, Object> propertiesBefore;

    void begin(MojoExecutionEvent event) throws IOException {
        turn(event).lock();
        if (isOutermostWatched(event)) {
            propertiesBefore = properties(event);
            pause(null, false);
        }
    }

    void end(MojoExecutionEvent event) throws IOException {
        try {
            if (isOutermostWatched(event)) {
                pause(event.getExecution().getArtifactId() + ":" + event.getExecution().getGoal(), properties(event).equals(propertiesBefore));
            }
        } finally {
            turn(event).unlock();
        }
    }

    private static boolean isWatched(MojoExecutionEvent event) {
        return !KNOWN.contains(event.getExecution().getArtifactId());
    }

    /** A goal may run others, which then count as a part of it. */
    private boolean isOutermostWatched(MojoExecutionEvent event) {
        return isWatched(event) && turns.getWriteHoldCount() == 1;
    }

    private Lock turn(MojoExecutionEvent event) {
        return isWatched(event) ? turns.writeLock() : turns.readLock();
    }

    private static Map<Object, Object> properties(MojoExecutionEvent event) {
        Map<Object, Object> all = new HashMap<>(event.getProject().getProperties());
        all.putAll(event.getSession().getUserProperties());
        return all;
    }

    private void pause(String ended, boolean onlyWrites) throws IOException {
        Mailbox.post(new File(Extension.SESSION, pauses + ".step"), message -> {
            if (ended != null) {
                message.send("ended", ended);
            }
            if (onlyWrites) {
                message.send("onlyWrites", "");
            }
        });
        Mailbox.await(new File(Extension.SESSION, pauses++ + ".seen"));
    }
}
