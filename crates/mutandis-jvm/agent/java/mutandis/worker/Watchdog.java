package mutandis.worker;

import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;

/** Looks now and then whether the running trial is late, and whether it then only waits. */
final class Watchdog {
    private static final long TICK_MILLIS = 100;

    private Timer timer;
    private volatile Trial trial;

    void watch(Trial watched) {
        trial = watched;
        if (timer == null && watched != null) {
            timer = new Timer("mutandis", true);
            timer.schedule(new TimerTask() {
                private Trial idleBefore;

                @Override
                public void run() {
                    Trial running = trial;
                    boolean isLate = running != null && running.isOverdue();
                    if (isLate) {
                        running.hurry();
                    }
                    Trial idle = isLate && isJvmIdle() ? running : null;
                    if (idle != null && idle == idleBefore) {
                        idle.stall();
                    }
                    idleBefore = idle;
                }
            }, TICK_MILLIS, TICK_MILLIS);
        }
    }

    /** Some threads that wait for the system count as running. One that waits for a child process is left so, since that may be working. */
    private static boolean isJvmIdle() {
        for (Map.Entry<Thread, StackTraceElement[]> thread : Thread.getAllStackTraces().entrySet()) {
            StackTraceElement[] frames = thread.getValue();
            boolean isRunning = thread.getKey() != Thread.currentThread() && thread.getKey().getState() == Thread.State.RUNNABLE && frames.length > 0;
            if (isRunning && !frames[0].getMethodName().matches("waitForReference.*|accept0?|socketAccept|e?poll(Wait)?|wait")) {
                return false;
            }
        }
        return true;
    }
}
