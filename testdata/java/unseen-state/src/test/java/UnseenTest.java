import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

// The methods run in the order of their names. Only the last checks what the others have done.

class UnseenTest {
    private static final ThreadLocal<ByteBuffer> LOCAL = new ThreadLocal<>();
    private static final Object[] ALIAS = {LOCAL};
    private static ByteBuffer buffer;
    private static Socket client;
    private static Socket peer;
    private static Thread server;
    private static Thread waiter;

    @Test void a_starts() throws Exception {
        buffer = ByteBuffer.allocateDirect(2);
        LOCAL.set(buffer);
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            client = new Socket(listener.getInetAddress(), listener.getLocalPort());
            peer = listener.accept();
        }
        server = new Thread(() -> {
            for (int interrupts = 0; ; ) {
                try {
                    Thread.sleep(Long.MAX_VALUE);
                } catch (InterruptedException interrupted) {
                    if (++interrupts == 2) {
                        return;
                    }
                }
            }
        }, "server");
        ServerSocket unused = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        waiter = new Thread(new FutureTask<>(unused::accept), "server");
        waiter.setDaemon(true);
        waiter.start();
        server.setDaemon(true);
        server.start();
        Thread.sleep(200);
    }

    @Test void b_runsBesideThem() {
        Sums.besideThem(4);
    }

    @Test void c_writesToABuffer() {
        buffer.put(0, (byte) Sums.inABuffer(4));
    }

    @Test void d_writesThroughAnAlias() {
        ((ByteBuffer) ((ThreadLocal<?>) ALIAS[0]).get()).put(1, (byte) Sums.throughAnAlias(4));
    }

    @Test void e_writesToASocket() throws Exception {
        client.getOutputStream().write(Sums.inASocket(4));
    }

    @Test void e_writesToAnOption() throws Exception {
        client.setSoLinger(true, Sums.inAnOption(4));
    }

    @Test void f_interruptsAWaiter() {
        if (Sums.interruptsAWaiter(4)) {
            waiter.interrupt();
        }
    }

    @Test void f_interrupts() throws Exception {
        if (Sums.interrupts(4)) {
            server.interrupt();
            Thread.sleep(200);
        }
    }

    @Test void g_runsAfterThem() {
        Sums.afterThem(4);
    }

    @Test void h_finds() throws Exception {
        assertEquals(12, buffer.get(0));
        assertEquals(12, buffer.get(1));
        assertEquals(12, peer.getInputStream().read());
        assertEquals(12, client.getSoLinger());
        assertTrue(waiter.isInterrupted());
        server.interrupt();
        server.join(1000);
        assertTrue(!server.isAlive());
    }
}
