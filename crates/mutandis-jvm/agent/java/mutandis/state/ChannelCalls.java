package mutandis.state;

import java.io.File;
import java.util.Iterator;
import java.util.regex.Pattern;
import mutandis.state.Incidents.Span;

/** What each call of a {@link Channel} that changes something means for shared state. */
final class ChannelCalls {
    private static final Pattern GO_BETWEEN = Pattern.compile("java\\.lang\\.(System|reflect\\..*|invoke\\..*)|(jdk\\.internal|sun)\\.reflect\\..*");
    private static final Pattern SERVICE = Pattern.compile("java\\.lang\\.management\\..*|java\\.util\\.logging\\..*");

    private final Settings settings;
    private final WrittenFiles files;
    private final Sockets sockets;
    private final Incidents incidents;

    ChannelCalls(Settings settings, WrittenFiles files, Sockets sockets, Incidents incidents) {
        this.settings = settings;
        this.files = files;
        this.sockets = sockets;
        this.incidents = incidents;
    }

    void hear(Channel channel, Object subject) throws ReflectiveOperationException {
        boolean countsForAll = channel == Channel.TIME_ZONE || channel == Channel.DEFAULTS || channel == Channel.PROVIDERS;
        if (countsForAll || !Callers.satisfy(frames -> isPassedOver(channel, frames))) {
            note(channel, subject);
        }
    }

    /** Whether the runner has made the call. The JDK also sets up some of its own services, and frameworks theirs. */
    private static boolean isPassedOver(Channel channel, Iterator<StackTraceElement> frames) {
        while (!frames.next().getClassName().equals(Hooks.class.getName())) {
            continue;
        }
        String patched = frames.next().getClassName();
        boolean isOnlyDirect = channel == Channel.NATIVE || channel == Channel.PROPERTY || channel == Channel.JDK_LOGGER;
        while (frames.hasNext()) {
            StackTraceElement frame = frames.next();
            String caller = frame.getClassName();
            if (caller.equals(patched)) {
                continue;
            } else if (!Owners.isInJdk(caller)) {
                boolean isFrameworks = caller.startsWith("org.mockito.")
                        || channel == Channel.LAUNCH_STORE && (caller.startsWith("org.junit.") || caller.startsWith("org.testng."))
                        || channel == Channel.HELD_OBJECT && !Owners.hasSharedStatics(caller) && frame.getMethodName().matches("begin|end|configure.*|<init>");
                return Owners.isTool(caller) || isFrameworks;
            } else if (!GO_BETWEEN.matcher(caller).matches() && (isOnlyDirect || channel == Channel.REGISTER && SERVICE.matcher(caller).matches())) {
                return true;
            }
        }
        return isOnlyDirect || channel == Channel.REGISTER;
    }

    private void note(Channel channel, Object subject) {
        switch (channel) {
            case FILE:
            case OPENED_FILE:
            case RANDOM_ACCESS_FILE:
                files.expectChange(subject);
                break;
            case TEMPORARY_FILE:
                files.expectFileIn((File) subject);
                break;
            case SOCKET:
                sockets.expectOne();
                incidents.note("it opens a socket", Span.FILES);
                break;
            case SOCKET_USE:
                sockets.noteUse();
                break;
            case OUTSIDE:
                Uses.noteOtherProcess();
                incidents.note("it starts a process, or writes where that cannot be seen", Span.FILES);
                break;
            case NATIVE:
                throw new Heap.Incomparable("native code or memory is in use");
            case DEFAULTS:
                settings.addDefaults((Class<?>) subject);
                break;
            case PROVIDERS:
                settings.addProviders();
                break;
            case TIME_ZONE:
                settings.addTimeZone();
                break;
            case JDK_LOGGER:
                Settings.Logging.add(settings, subject);
                break;
            case HELD_OBJECT:
                settings.addObject(subject);
                break;
            case LAUNCH_STORE:
                incidents.departures++;
                incidents.note("it uses a store of its framework that all tests share", Span.FILES);
                break;
            default:
                incidents.note("it changes a register of the JDK", Span.JVM);
        }
    }
}
