package __mutandis;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;

/** The folder that holds a copy of the project. It is found from this class's own location. */
final class Home {
    private Home() {}

    static File file(String name) throws IOException {
        try {
            File code = new File(Home.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            for (File folder = code; folder != null; folder = folder.getParentFile()) {
                if (new File(folder, name).isFile()) {
                    return new File(folder, name);
                }
            }
            throw new IOException("there is no " + name + " above " + code);
        } catch (URISyntaxException cause) {
            throw new IOException(cause);
        }
    }
}
